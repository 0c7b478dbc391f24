/** @import { Column } from "./common.js" */
/** @import { Machine, Usage } from "./types.js" */
import { useState } from "preact/hooks";
import { call, path } from "../../core/api.js";
import { count, number } from "../../core/format.js";
import { html } from "../../core/html.js";
import { usePoll } from "../../core/poll.js";
import { covers, may } from "../../core/session.js";
import { Badge } from "../../parts/badge.js";
import { Confirm } from "../../parts/dialog.js";
import { Notice, Refusal } from "../../parts/notice.js";
import { Ago, Clipped, Empty, Loading } from "../../parts/page.js";
import { HeartbeatBadge } from "../rooms/signals.js";
import { Audited, Command, CountCell, Panel, Table } from "./common.js";

/** @type {Column[]} */
const COLUMNS = [
  ["Machine · Host"],
  ["Region · Runtime", "region"],
  ["Last contact", "contact"],
  ["Processes", "number"],
  ["Ports", "usage"],
  ["CPU", "usage"],
  ["Memory", "usage"],
  ["Actions", "tools"],
];

/** @param {number} mb */
export const memory = (mb) => (mb < 1024 ? `${number(mb)} MB` : `${number(Math.round(mb / 102.4) / 10)} GB`);

/** With a load, the bar shows that. @param {{label: string, usage: Usage, load?: number, format?: (n: number) => string}} props */
const UsageCell = ({ label, usage: { used, free }, load, format = number }) =>
  html`<td class="usage" data-label=${label}>
    ${format(load ?? used)} used
    <span class="bar"><span class="taken" style=${{ width: `${(100 * (load ?? used)) / (used + free || 1)}%` }}></span></span>
    <span class="under">${load !== undefined && `${format(used)} reserved, `}${format(free)} free</span>
  </td>`;

/** @param {{machine: Machine, readAt: number, onDrain: (machine: Machine) => void}} props */
function Row({ machine, readAt, onDrain }) {
  const action = machine.draining ? "Undo drain" : "Drain";
  return html`<tr>
    <th scope="row">
      <${Clipped} text=${machine.id} mono />
      <span class="under"><${Clipped} text=${machine.host} /></span>
      ${machine.draining && html`<${Badge} tone="warn" icon="clock">Draining<//>`}
      ${Boolean(machine.waiting) && html`<${Badge} tone="info" icon="clock">${count(machine.waiting ?? 0, "pod")} waiting for a node<//>`}
    </th>
    <td data-label="Region · Runtime"><${Clipped} text=${machine.region} /><span class="under">${machine.runtime}</span></td>
    <td data-label="Last contact">
      <${HeartbeatBadge} room=${machine} />
      <span class="under"><${Ago} at=${machine.last_contact_at} now=${readAt} /></span>
    </td>
    <${CountCell} label="Processes" value=${machine.processes} />
    <${UsageCell} label="Ports" usage=${machine.ports} />
    <${UsageCell} label="CPU" usage=${machine.cpu} load=${machine.load.cpu} />
    <${UsageCell} label="Memory" usage=${machine.memory_mb} load=${machine.load.memory_mb} format=${memory} />
    <td class="tools">
      ${may("admin") && covers(machine) && html`<button class="button small" aria-label=${`${action}: machine ${machine.id}`} onClick=${() => onDrain(machine)}>${action}</button>`}
    </td>
  </tr>`;
}

/** @param {{machine: Machine, isLast: boolean, onClose: () => void}} props */
function DrainMachine({ machine, isLast, onClose }) {
  const { id, draining, region } = machine;
  const act = async () => {
    await call(draining ? "DELETE" : "POST", path`/machines/${id}/drain`);
    return `Machine ${id} ${draining ? "takes new rooms again" : "is draining"}.`;
  };
  const action = draining ? "Undo drain" : "Drain machine";
  return html`<${Confirm} title=${`${action}?`} confirm=${action} act=${act} onClose=${onClose}>
    <p class="subject"><bdi class="mono">${id}</bdi> in <strong>${region}</strong></p>
    ${
      draining
        ? html`<p>The machine takes new rooms again.</p>`
        : html`<p>
              It gets no new rooms${machine.env ? "" : " in any environment"}, and its warm processes are replaced elsewhere.
              Matches play on. It has ${count(machine.processes, "process", "processes")}, and can be shut down once it has none.
            </p>
            ${isLast && html`<${Notice} tone="warn">No other machine takes rooms in ${region}, so none can be started there.<//>`}`
    }
    <${Audited} />
  <//>`;
}

const NoMachines = () =>
  html`<${Empty} icon="server" title="No machines">
    <p>To have usher start game servers, run an agent on each machine, with an agent key in <code>USHER_KEY</code>:</p>
    <${Command} text=${`usher agent --url ${new URL("..", location.href).href.slice(0, -1)} --region eu-west`} />
    <p>Servers that you run yourself need none.</p>
  <//>`;

/** @param {{env: string}} props */
export function Machines({ env }) {
  const { data, error, at } = usePoll("", (signal) => call("GET", "/machines", { signal }));
  const [chosen, choose] = useState(/** @type {Machine | null} */ (null));
  /** @type {Machine[]} */
  const all = data?.machines ?? [];
  const machines = all.filter((machine) => !machine.env || machine.env === env);
  /** @param {Machine} other */
  const standsIn = (other) =>
    other.id !== chosen?.id && other.region === chosen?.region && !other.draining && other.heartbeat === "fresh";
  return html`<${Panel} title="Machines" about="Used is what their game servers really use. Free is what deployments have not reserved.">
    <${Refusal} error=${error} />
    ${!data && !error && html`<${Loading} />`}
    ${data && machines.length === 0 && html`<${NoMachines} />`}
    ${
      machines.length > 0 &&
      html`<${Table} name="machines" caption="Machines" columns=${COLUMNS}>
        ${machines.map((machine) => html`<${Row} key=${machine.id} machine=${machine} readAt=${at} onDrain=${choose} />`)}
      <//>`
    }
    ${chosen && html`<${DrainMachine} machine=${chosen} isLast=${!machines.some(standsIn)} onClose=${() => choose(null)} />`}
  <//>`;
}
