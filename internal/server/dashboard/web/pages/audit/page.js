/** @import { Fleet, PageProps } from "../../core/types.js" */
/** @import { Entry } from "./table.js" */
import { call, path } from "../../core/api.js";
import { fieldValue, html } from "../../core/html.js";
import { usePoll } from "../../core/poll.js";
import { setParams } from "../../core/route.js";
import { Refusal } from "../../parts/notice.js";
import { Empty, Loading, PageHead } from "../../parts/page.js";
import { PAGE_SIZE, Pager, usePages } from "../../parts/pager.js";
import { AuditTable } from "./table.js";

/** @param {{env: string, chosen: string, entries: Entry[]}} props */
function FleetFilter({ env, chosen, entries }) {
  /** @type {Fleet[]} */
  const fleets = usePoll("", async (signal) => call("GET", path`/envs/${env}/fleets`, { signal })).data?.fleets ?? [];
  // The log outlasts a game server, and so may a link.
  const deleted = entries.filter(({ action }) => action === "fleet.delete").map(({ target }) => target);
  const names = [...new Set([chosen, ...deleted, ...fleets.map(({ name }) => name)])].filter(Boolean).sort();
  return html`<label class="fleet-filter">
    <span class="quiet">Game server</span>
    <select value=${chosen} onChange=${(/** @type {Event} */ event) => setParams({ fleet: fieldValue(event) })}>
      <option value="">All</option>
      ${names.map((name) => html`<option key=${name} value=${name}>${name}</option>`)}
    </select>
  </label>`;
}

/** @param {{fleet: string}} props */
const NoEntries = ({ fleet }) =>
  html`<${Empty} icon="audit" title=${`Nothing is recorded ${fleet ? "for this game server" : "in this environment"}`}>
    <p>Delete a room, remove a player, drain, deploy, change settings or make a key, and it shows here with who did it.</p>
    ${fleet && html`<button class="button" onClick=${() => setParams({ fleet: "" })}>Show all game servers</button>`}
  <//>`;

/** @param {PageProps} props */
export function AuditPage({ env, params: { fleet = "" } }) {
  const pages = usePages(fleet);
  const { data, error, at } = usePoll(
    JSON.stringify([fleet, pages.cursor]),
    /** @returns {Promise<{entries: Entry[], next_cursor: string | null}>} */
    async (signal) =>
      call("GET", path`/envs/${env}/audit`, { query: { fleet, cursor: pages.cursor, limit: PAGE_SIZE }, signal }),
  );
  return html`<${PageHead} title="Audit log" about="Who did what, newest first." />
    <div class="card">
      <div class="toolbar"><${FleetFilter} env=${env} chosen=${fleet} entries=${data?.entries ?? []} /></div>
      <${Refusal} error=${error} />
      ${!data && !error && html`<${Loading} />`}
      ${
        data &&
        (data.entries.length > 0 || pages.cursor
          ? html`<${AuditTable} entries=${data.entries} readAt=${at} />
              <${Pager} pages=${pages} shown=${data.entries.length} next=${data.next_cursor} />`
          : html`<${NoEntries} fleet=${fleet} />`)
      }
    </div>`;
}
