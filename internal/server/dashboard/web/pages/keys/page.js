/** @import { Key, PageProps } from "../../core/types.js" */
import { useState } from "preact/hooks";
import { call } from "../../core/api.js";
import { html } from "../../core/html.js";
import { usePoll } from "../../core/poll.js";
import { setParams } from "../../core/route.js";
import { Icon } from "../../parts/icon.js";
import { Refusal } from "../../parts/notice.js";
import { Empty, Loading, PageHead } from "../../parts/page.js";
import { PAGE_SIZE, Pager, usePages } from "../../parts/pager.js";
import { SearchBox } from "../../parts/search.js";
import { MakeKey, RevokeKey } from "./actions.js";
import { reach } from "./roles.js";
import { Secrets } from "./secrets.js";
import { KeyTable } from "./table.js";

const NoMatch = () =>
  html`<${Empty} icon="search" title="No key matches">
    <button class="button" onClick=${() => setParams({ q: "" })}>Clear search</button>
  <//>`;

const OnlyOwn = () =>
  html`<${Empty} icon="key" title="No other keys yet">
    <p>Make a key for each game server, matchmaker and colleague, with the least role that they need. Each can then be revoked alone.</p>
  <//>`;

/** The API gives every key at once, so they are searched and paged here. @param {PageProps} props */
export function KeysPage({ env, params: { q = "" }, caller }) {
  const { data, error, at } = usePoll(
    "",
    /** @returns {Promise<{keys: Key[]}>} */ async (signal) => call("GET", "/keys", { signal }),
  );
  const [isMaking, setMaking] = useState(false);
  const [revoking, setRevoking] = useState(/** @type {Key | null} */ (null));
  const pages = usePages(q);

  const found = (data?.keys ?? []).filter((key) =>
    [key.name, key.id, key.role, key.env, key.fleet].some((text) => text?.toLowerCase().includes(q.toLowerCase())),
  );
  const end = pages.before + PAGE_SIZE;
  const keys = found.slice(pages.before, end);
  return html`<${PageHead} title="Keys" about=${`Who may call the API, for ${reach(caller)}.`}>
      <button class="button primary" onClick=${() => setMaking(true)}><${Icon} name="plus" />Make a key</button>
    <//>
    <${Secrets} />
    <div class="card">
      <div class="toolbar"><${SearchBox} label="Search name, id, role or reach" q=${q} /></div>
      <${Refusal} error=${error} />
      ${!data && !error && html`<${Loading} />`}
      ${data && found.length === 0 && html`<${NoMatch} />`}
      ${
        found.length > 0 &&
        html`<${KeyTable} keys=${keys} caller=${caller} readAt=${at} onRevoke=${setRevoking} />
          ${
            data?.keys.length === 1
              ? html`<${OnlyOwn} />`
              : html`<${Pager} pages=${pages} shown=${keys.length} total=${found.length} next=${end < found.length ? String(end) : null} />`
          }`
      }
    </div>
    ${isMaking && html`<${MakeKey} env=${env} caller=${caller} onClose=${() => setMaking(false)} />`}
    ${revoking && html`<${RevokeKey} target=${revoking} isOwn=${revoking.id === caller.id} onClose=${() => setRevoking(null)} />`}`;
}
