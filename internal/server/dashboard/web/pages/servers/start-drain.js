/** @import { Fleet, RoomPage, Summary } from "../../core/types.js" */
import { useId, useState } from "preact/hooks";
import { call, path } from "../../core/api.js";
import { count } from "../../core/format.js";
import { fieldValue, html } from "../../core/html.js";
import { usePoll } from "../../core/poll.js";
import { countRooms } from "../../core/rooms.js";
import { Confirm } from "../../parts/dialog.js";
import { TextField } from "../../parts/field.js";
import { Notice, Refusal } from "../../parts/notice.js";
import { AmountField, timeInWords, wholeOf } from "./amount.js";
import { Audited, fleetPath, useRegions } from "./common.js";
import { useDeployments } from "./deployments.js";

/** @typedef {{instance?: string, region?: string, version?: string | number}} Filter */

const FILTERS = /** @type {const} */ (["region", "version", "instance"]);
/** No region can have this name. */
const ALL = "*";
const MOST_ROOMS_READ = 1000;

/** @param {Filter} filter */
export const termsOf = (filter) => FILTERS.filter((name) => filter[name]).map((name) => `${name} ${filter[name]}`);

/** @param {Filter} filter */
export const scopeOf = (filter) =>
  termsOf(filter).length > 0 ? `Rooms of ${termsOf(filter).join(", ")}` : "All rooms";

/** Other props go to the select. @param {{label: string, value: string, first: [string, string][], choices: string[], onChoose: (value: string) => void}} props */
function Choice({ label, value, first, choices, onChoose, ...rest }) {
  // What is chosen stays on the list, or the form would show another drain than it sends.
  const listed = [...new Set([...choices, value])].filter((choice) => !first.some(([own]) => own === choice));
  return html`<label class="field">${label}
    <select ...${rest} value=${value} onChange=${(/** @type {Event} */ event) => onChoose(fieldValue(event))}>
      ${[...first, ...listed.map((choice) => [choice, choice])].map(([own, text]) => html`<option key=${own} value=${own}>${text}</option>`)}
    </select>
  </label>`;
}

/** @param {{fleet: Fleet, region: string, value: string, onChoose: (value: string) => void}} props */
function InstanceChoice({ fleet, region, value, onChoose }) {
  const [q, search] = useState("");
  const query = { fleet: fleet.name, region, q, sort: "instance", limit: MOST_ROOMS_READ };
  /** @type {RoomPage | undefined} */
  const page = usePoll(JSON.stringify(query), (signal) =>
    call("GET", path`/envs/${fleet.env}/rooms`, { query, signal }),
  ).data;
  const choices = page?.rooms.map(({ instance }) => instance) ?? [];
  return html`<${Choice} label="Instance" value=${value} first=${[["", "Any"]]} choices=${choices} onChoose=${onChoose} />
    ${(q || page?.next_cursor) && html`<${TextField} label="Narrow the list of instances" onInput=${(/** @type {Event} */ event) => search(fieldValue(event).trim())} />`}`;
}

/** @param {{fleet: Fleet, onClose: () => void}} props */
export function StartDrain({ fleet, onClose }) {
  const id = useId();
  const [chosen, choose] = useState({ region: "", version: "", instance: "" });
  const [deadline, setDeadline] = useState({ text: "", unit: 60_000 });
  /** @type {Summary | undefined} */
  const summary = usePoll("", (signal) =>
    call("GET", path`/envs/${fleet.env}/summary`, { query: { fleet: fleet.name }, signal }),
  ).data;
  const withMachines = useRegions(fleet);
  const regions = [...Object.keys(summary?.regions ?? {}), ...((fleet.version !== null && withMachines) || [])].sort();
  const versions = useDeployments(fleet).data?.map(({ version }) => String(version)) ?? [];
  const filter = Object.fromEntries(
    Object.entries(chosen).filter(([name, value]) => value && !(name === "region" && value === ALL)),
  );
  const question = JSON.stringify(filter);
  const counted = usePoll(question, (signal) => countRooms(fleet, filter, signal));
  const rooms = chosen.region && counted.question === question ? counted.data : undefined;

  const ms = deadline.text.trim() ? Math.max(1, wholeOf(deadline)) : undefined;
  const act = async () => {
    if (Number.isNaN(ms)) throw new Error("The deadline needs a time such as 10 or 1.5. Leave it empty for none.");
    /** @type {{rooms: number}} */
    const { rooms } = await call("POST", `${fleetPath(fleet)}/drain`, { body: { ...filter, closes_in_ms: ms } });
    if (rooms === 0) return `No room in ${fleet.name} matches. The drain holds for later ones.`;
    return `${scopeOf(filter)} in ${fleet.name} are draining: ${count(rooms, "room")}.`;
  };
  /** @type {(name: keyof Filter) => (value: string) => void} */
  const set = (name) => (value) => choose({ ...chosen, [name]: value });
  return html`<${Confirm} title="Drain rooms?" confirm="Drain rooms" danger=${ms !== undefined} waits=${rooms === undefined} act=${act} onClose=${onClose}>
    <p>The rooms that match take no new players until the drain is undone. That goes for later rooms too.</p>
    <${Choice} label="Region" required value=${chosen.region} first=${[["", "Choose…"], [ALL, "All regions"]]} choices=${regions} onChoose=${set("region")} />
    ${versions.length > 0 && html`<${Choice} label="Version" value=${chosen.version} first=${[["", "Any"]]} choices=${versions} onChoose=${set("version")} />`}
    <${InstanceChoice} fleet=${fleet} region=${filter.region ?? ""} value=${chosen.instance} onChoose=${set("instance")} />
    <div class="field">
      <label for=${id}>Close them after</label>
      <${AmountField} id=${id} name="deadline" placeholder="No deadline" label="the deadline" amount=${deadline} isTime onChange=${setDeadline} />
    </div>
    <${Refusal} error=${counted.error} />
    ${
      chosen.region &&
      html`<p class="subject" role="status">
        <strong>${scopeOf(filter)}</strong> in <bdi class="mono">${fleet.name}</bdi>: ${rooms === undefined ? "counting…" : `${count(rooms, "room")} now`}
      </p>`
    }
    ${ms === undefined && html`<p>Matches play on.</p>`}
    ${ms !== undefined && !Number.isNaN(ms) && html`<${Notice} tone="warn">They are closed ${ms > 1 ? `in ${timeInWords(ms)}` : "at once"}, with their players inside.<//>`}
    <${Audited} />
  <//>`;
}
