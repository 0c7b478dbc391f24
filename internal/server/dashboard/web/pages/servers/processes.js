/** @import { Column } from "./common.js" */
/** @import { Process, SectionProps } from "./types.js" */
import { useState } from "preact/hooks";
import { call } from "../../core/api.js";
import { fieldValue, html } from "../../core/html.js";
import { usePoll } from "../../core/poll.js";
import { hrefWith, setParams } from "../../core/route.js";
import { Refusal } from "../../parts/notice.js";
import { Ago, Clipped, Empty, IdLink, Loading, None } from "../../parts/page.js";
import { PAGE_SIZE, Pager, usePages } from "../../parts/pager.js";
import { CountCell, fleetHref, fleetPath, Panel, Table } from "./common.js";
import { addressOf, loadOf, mayStop, ProcessDetails, ProcessStatus, STATUSES, StopProcess } from "./process.js";

/** @type {Column[]} */
const COLUMNS = [
  ["Process"],
  ["Status", "status"],
  ["Region · Address"],
  ["Version", "number"],
  ["Rooms", "number"],
  ["Connections", "number connections"],
  ["Uses", "number load"],
  ["Created", "created"],
  ["Actions", "tools"],
];

const FILTERS = [
  ["", "All"],
  ["live", "Not stopped"],
  ...Object.entries(STATUSES).map(([value, { label }]) => [value, label]),
];

/** @param {{process: Process}} props */
function LoadCell({ process }) {
  const load = loadOf(process);
  return html`<td class="number" data-label="Uses">
    ${load ? html`${load.cpu}<span class="under">${load.memory}</span>` : html`<${None} />`}
  </td>`;
}

/** @param {{process: Process, readAt: number, onStop: (process: Process) => void}} props */
const Row = ({ process, readAt, onStop }) =>
  html`<tr>
    <th scope="row"><${IdLink} kind="name mono" href=${hrefWith({ process: process.id })} text=${process.id} /></th>
    <td data-label="Status"><${ProcessStatus} process=${process} /></td>
    <td data-label="Region · Address"><${Clipped} text=${process.region} /><span class="under"><${Clipped} text=${addressOf(process)} /></span></td>
    <${CountCell} label="Version" value=${process.version} />
    <${CountCell} label="Rooms" value=${process.rooms} />
    <${CountCell} label="Connections" value=${process.connections} />
    <${LoadCell} process=${process} />
    <td class="created quiet" data-label="Created"><${Ago} at=${process.created_at} now=${readAt} /></td>
    <td class="tools">
      ${mayStop(process) && html`<button class="button small warning" aria-label=${`Stop process ${process.id}`} onClick=${() => onStop(process)}>Stop</button>`}
      <button class="button small" aria-label=${`Log of ${process.id}`} onClick=${() => setParams({ process: process.id })}>Log</button>
    </td>
  </tr>`;

/** @param {SectionProps} props */
const NoProcesses = ({ fleet, params }) =>
  params.status
    ? html`<${Empty} icon="search" title="No process has this status">
        <button class="button" onClick=${() => setParams({ status: "" })}>Show all processes</button>
      <//>`
    : html`<${Empty} icon="pulse" title="No processes">
        ${
          fleet.version === null
            ? html`<p>Only the processes that usher starts are listed. <a href=${fleetHref(fleet, { section: "deployments" })}>Deploy a version</a> first.</p>`
            : html`<p>usher starts one when a room needs it. Make a room with <code>usher rooms create</code>.</p>`
        }
      <//>`;

/** @param {SectionProps} props */
export function Processes({ fleet, params }) {
  const { status = "" } = params;
  const pages = usePages(status);
  const { data, error, at } = usePoll(
    JSON.stringify([status, pages.cursor]),
    /** @returns {Promise<{processes: Process[], next_cursor: string | null}>} */
    (signal) =>
      call("GET", `${fleetPath(fleet)}/processes`, {
        query: { status, cursor: pages.cursor, limit: PAGE_SIZE },
        signal,
      }),
  );
  const [stopping, setStopping] = useState(/** @type {Process | null} */ (null));
  const filter = html`<label class="line">
    <span class="quiet">Status</span>
    <select value=${status} onChange=${(/** @type {Event} */ event) => setParams({ status: fieldValue(event) })}>
      ${FILTERS.map(([value, label]) => html`<option key=${value} value=${value}>${label}</option>`)}
    </select>
  </label>`;
  return html`<${Panel} title="Processes" about="A stopped process is kept for 24 hours, with its log." tools=${filter}>
    <${Refusal} error=${error} />
    ${!data && !error && html`<${Loading} />`}
    ${
      data &&
      (data.processes.length === 0 && !pages.cursor && !data.next_cursor
        ? html`<${NoProcesses} fleet=${fleet} params=${params} />`
        : html`<${Table} name="processes" caption="Processes" columns=${COLUMNS}>
              ${data.processes.map((process) => html`<${Row} key=${process.id} process=${process} readAt=${at} onStop=${setStopping} />`)}
            <//>
            ${(pages.cursor || data.next_cursor) && html`<${Pager} pages=${pages} shown=${data.processes.length} next=${data.next_cursor} />`}`)
    }
    ${params.process && html`<${ProcessDetails} key=${params.process} fleet=${fleet} id=${params.process} onClose=${() => setParams({ process: "" })} />`}
    ${stopping && html`<${StopProcess} fleet=${fleet} process=${stopping} onClose=${() => setStopping(null)} />`}
  <//>`;
}
