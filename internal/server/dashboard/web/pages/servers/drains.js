/** @import { Fleet } from "../../core/types.js" */
/** @import { Column } from "./common.js" */
/** @import { SectionProps } from "./types.js" */
import { useState } from "preact/hooks";
import { call } from "../../core/api.js";
import { count, countdown } from "../../core/format.js";
import { html } from "../../core/html.js";
import { useNow } from "../../core/poll.js";
import { may } from "../../core/session.js";
import { Badge } from "../../parts/badge.js";
import { Confirm } from "../../parts/dialog.js";
import { Notice } from "../../parts/notice.js";
import { Empty } from "../../parts/page.js";
import { Audited, fleetPath, Panel, Table } from "./common.js";
import { StartDrain, scopeOf, termsOf } from "./start-drain.js";

/** @typedef {Fleet["drains"][number]} Drain */

/** @type {Column[]} */
const COLUMNS = [["Rooms"], ["Deadline", "deadline"], ["Actions", "tools"]];

/** @param {{fleet: Fleet, drain: Drain, onClose: () => void}} props */
function UndoDrain({ fleet, drain, onClose }) {
  const { instance, region, version } = drain;
  // To the API, undoing with no filter means every drain.
  const others = termsOf(drain).length === 0 ? fleet.drains.length - 1 : 0;
  const act = async () => {
    /** @type {{undone: boolean} | undefined} */
    const reply = await call("DELETE", `${fleetPath(fleet)}/drain`, { query: { instance, region, version } });
    if (reply?.undone === false) return "Nothing was undone: the drain had ended already.";
    return others > 0 ? "All drains were undone." : "The drain was undone.";
  };
  return html`<${Confirm} title="Undo drain?" confirm=${others > 0 ? "Undo all drains" : "Undo drain"} act=${act} onClose=${onClose}>
    <p class="subject"><strong>${scopeOf(drain)}</strong> in <bdi class="mono">${fleet.name}</bdi></p>
    <p>They take players again, unless something else drains them. A room that has been closed stays closed.</p>
    ${others > 0 && html`<${Notice} tone="warn">Undoing the drain of all rooms also undoes ${count(others, "other drain")}.<//>`}
    <${Audited} />
  <//>`;
}

/** @param {{drain: Drain, readAt: number}} props */
function Deadline({ drain, readAt }) {
  const now = Math.max(useNow(), readAt);
  if (typeof drain.closes_in_ms !== "number") return html`<span class="quiet">None: matches play on</span>`;
  const left = readAt + drain.closes_in_ms - now;
  return left > 0
    ? html`<${Badge} tone="warn" icon="clock">Closes in ${countdown(left)}<//>`
    : html`<${Badge} tone="bad" icon="closing">Passed: rooms are closed<//>`;
}

/** @param {SectionProps} props */
export function Drains({ fleet, readAt }) {
  const [isStarting, setStarting] = useState(false);
  const [undoing, setUndoing] = useState(/** @type {Drain | null} */ (null));
  const tools =
    may("admin") && html`<button class="button primary" onClick=${() => setStarting(true)}>Start a drain</button>`;
  return html`<${Panel} title="Drains in force" about="A drain keeps new players out of the rooms that it matches." tools=${tools}>
    ${
      fleet.drains.length === 0
        ? html`<${Empty} icon="clock" title="No drain is in force">
            <p>Before maintenance, ${may("admin") ? "start a" : "an admin can start a"} drain of a region, a version, an instance or all rooms.</p>
          <//>`
        : html`<${Table} name="drains" caption="Drains in force" columns=${COLUMNS}>
            ${fleet.drains.map(
              (drain) => html`<tr key=${scopeOf(drain)}>
                <th scope="row" class="exact">${scopeOf(drain)}</th>
                <td class="wide" data-label="Deadline"><${Deadline} drain=${drain} readAt=${readAt} /></td>
                <td class="tools">
                  ${may("admin") && html`<button class="button small" aria-label=${`Undo drain: ${scopeOf(drain)}`} onClick=${() => setUndoing(drain)}>Undo drain</button>`}
                </td>
              </tr>`,
            )}
          <//>`
    }
    ${isStarting && html`<${StartDrain} fleet=${fleet} onClose=${() => setStarting(false)} />`}
    ${undoing && html`<${UndoDrain} fleet=${fleet} drain=${undoing} onClose=${() => setUndoing(null)} />`}
  <//>`;
}
