/** @import { Fleet } from "../../core/types.js" */
/** @import { Column } from "./common.js" */
/** @import { SectionProps } from "./types.js" */
import { useId, useState } from "preact/hooks";
import { call } from "../../core/api.js";
import { count, countdown } from "../../core/format.js";
import { fieldValue, html } from "../../core/html.js";
import { useNow } from "../../core/poll.js";
import { may } from "../../core/session.js";
import { Badge } from "../../parts/badge.js";
import { Confirm } from "../../parts/dialog.js";
import { Notice } from "../../parts/notice.js";
import { Empty } from "../../parts/page.js";
import { AmountField, timeInWords, wholeOf } from "./amount.js";
import { Audited, fleetPath, Panel, Table } from "./common.js";

/** @typedef {Fleet["drains"][number]} Drain */
/** @typedef {{instance?: string, region?: string, version?: string | number}} Filter */

const FILTERS = /** @type {const} */ ([
  ["region", "Region"],
  ["version", "Version"],
  ["instance", "Instance"],
]);

/** @type {Column[]} */
const COLUMNS = [["Rooms"], ["Deadline", "deadline"], ["Actions", "tools"]];

/** @param {Filter} filter */
const termsOf = (filter) => FILTERS.filter(([name]) => filter[name]).map(([name]) => `${name} ${filter[name]}`);

/** @param {Filter} filter */
const scopeOf = (filter) => (termsOf(filter).length > 0 ? `Rooms of ${termsOf(filter).join(", ")}` : "All rooms");

/** @param {{fleet: Fleet, onClose: () => void}} props */
function StartDrain({ fleet, onClose }) {
  const id = useId();
  const [filter, setFilter] = useState({ region: "", version: "", instance: "" });
  const [deadline, setDeadline] = useState({ text: "", unit: 60_000 });
  const ms = deadline.text.trim() ? Math.max(1, wholeOf(deadline)) : undefined;
  const act = async () => {
    if (Number.isNaN(ms)) throw new Error("The deadline needs a time such as 10 or 1.5. Leave it empty for none.");
    const given = Object.fromEntries(Object.entries(filter).filter(([, value]) => value));
    /** @type {{rooms: number}} */
    const { rooms } = await call("POST", `${fleetPath(fleet)}/drain`, { body: { ...given, closes_in_ms: ms } });
    if (rooms === 0) return `No room in ${fleet.name} matches. The drain holds for later ones.`;
    return `${scopeOf(filter)} in ${fleet.name} are draining: ${count(rooms, "room")}.`;
  };
  const closing = ms
    ? `They are closed in ${timeInWords(ms)}, with their players inside.`
    : "They are closed at once, with their players inside.";
  return html`<${Confirm} title="Drain rooms?" confirm="Drain rooms" danger=${ms !== undefined} act=${act} onClose=${onClose}>
    <p>The rooms that match take no new players until the drain is undone. That goes for later rooms too.</p>
    <div class="drain-filters">
      ${FILTERS.map(
        ([name, label]) => html`<label key=${name} class="field">${label}
          <input
            name=${name}
            placeholder="Any"
            autocomplete="off"
            spellcheck=${false}
            ...${name === "version" ? { inputmode: "numeric", pattern: "[1-9][0-9]*", title: "A version's number" } : {}}
            onInput=${(/** @type {Event} */ event) => setFilter({ ...filter, [name]: fieldValue(event).trim() })}
          />
        </label>`,
      )}
    </div>
    <div class="field">
      <label for=${id}>Close them after</label>
      <${AmountField} id=${id} name="deadline" placeholder="No deadline" label="the deadline" amount=${deadline} isTime onChange=${setDeadline} />
    </div>
    <p class="subject"><strong>${scopeOf(filter)}</strong> in <bdi class="mono">${fleet.name}</bdi></p>
    ${ms === undefined && html`<p>Matches play on.</p>`}
    ${Number.isInteger(ms) && html`<${Notice} tone="warn">${closing}<//>`}
    <${Audited} />
  <//>`;
}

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
