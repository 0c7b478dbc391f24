/** @import { Fleet } from "../../core/types.js" */
/** @import { Column } from "./common.js" */
import { count } from "../../core/format.js";
import { html } from "../../core/html.js";
import { href, setParams } from "../../core/route.js";
import { Badge } from "../../parts/badge.js";
import { Empty, IdLink, None } from "../../parts/page.js";
import { PAGE_SIZE, Pager, usePages } from "../../parts/pager.js";
import { SearchBox } from "../../parts/search.js";
import { CountCell, fleetHref, Panel, Table } from "./common.js";
import { COUNTS } from "./counts.js";
import { HowToDeploy } from "./deployments.js";

/** @type {Column[]} */
const COLUMNS = [
  ["Game server"],
  ...COUNTS.map(([, label]) => /** @type {Column} */ ([label, "number"])),
  ["Version", "number"],
  ["Drains", "state"],
];

/** @param {{fleet: Fleet}} props */
const Row = ({ fleet }) =>
  html`<tr>
    <th scope="row">
      <${IdLink} kind="name" href=${fleetHref(fleet)} text=${fleet.name} />
      ${fleet.webhook_failure && html`<${Badge} tone="bad" icon="warning">Webhook failing<//>`}
    </th>
    ${COUNTS.map(([field, label]) => html`<${CountCell} key=${field} label=${label} value=${fleet[field]} />`)}
    <td class="number" data-label="Version">${fleet.version ?? html`<${None} />`}</td>
    <td class="state" data-label="Drains">
      ${
        fleet.drains.length > 0
          ? html`<a href=${fleetHref(fleet, { section: "drains" })}><${Badge} tone="warn" icon="clock">${count(fleet.drains.length, "drain")}<//></a>`
          : html`<${None} />`
      }
    </td>
  </tr>`;

/** @param {{env: string, fleets: Fleet[], q?: string}} props */
export function Fleets({ env, fleets, q = "" }) {
  const pages = usePages(q);
  if (fleets.length === 0) {
    return html`<${Panel} title="Game servers">
      <${Empty} icon="server" title="No game servers in this environment">
        <p>One appears with its first deployment:</p>
        <${HowToDeploy} env=${env} name="arena" />
        <p>Or run it yourself, and have it <a href=${href("rooms")}>send a heartbeat</a>.</p>
      <//>
    <//>`;
  }
  const found = fleets.filter(({ name }) => name.toLowerCase().includes(q.toLowerCase()));
  const end = pages.before + PAGE_SIZE;
  const shown = found.slice(pages.before, end);
  return html`<${Panel} title="Game servers" tools=${html`<${SearchBox} label="Search game servers" q=${q} />`}>
    ${
      found.length > 0
        ? html`<${Table} name="fleets" caption="Game servers" columns=${COLUMNS}>
            ${shown.map((fleet) => html`<${Row} key=${fleet.name} fleet=${fleet} />`)}
          <//>`
        : html`<${Empty} icon="search" title="No game server matches">
            <button class="button" onClick=${() => setParams({ q: "" })}>Clear search</button>
          <//>`
    }
    ${
      (found.length > PAGE_SIZE || pages.cursor) &&
      html`<${Pager} pages=${pages} shown=${shown.length} total=${found.length} next=${end < found.length ? String(end) : null} />`
    }
  <//>`;
}
