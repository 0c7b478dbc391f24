// What a change of settings does to the rooms that there are.
/** @import { Fleet } from "../../core/types.js" */
/** @import { Change } from "./drafts.js" */
/** @import { SettingName } from "./setting-list.js" */
import { count } from "../../core/format.js";
import { html } from "../../core/html.js";
import { countRooms } from "../../core/rooms.js";
import { Confirm } from "../../parts/dialog.js";
import { Notice } from "../../parts/notice.js";
import { timeInWords } from "./amount.js";
import { Audited } from "./common.js";

/** @typedef {[filters: Record<string, string | number | boolean>, fate: string]} Effect */

/**
 * For each setting that can end rooms: which a shorter time reaches, by the settings to be. 0 means never, but for drain_ms.
 * @type {Partial<Record<SettingName, (next: Fleet) => Effect | false>>}
 */
const EFFECTS = {
  suspended_ttl_ms: (next) => [
    { status: "suspended", min_beat_age_ms: next.suspended_ttl_ms },
    "suspended for longer, to be destroyed at once",
  ],
  room_lifetime_ms: (next) => [
    { min_age_ms: next.room_lifetime_ms },
    `older than that, to be closed ${next.drain_ms ? `in ${timeInWords(next.drain_ms)}` : "at once"} with their players inside`,
  ],
  drain_ms: (next) =>
    next.room_lifetime_ms > 0 && [
      { min_age_ms: next.room_lifetime_ms },
      "past their lifetime, to be closed sooner with their players inside",
    ],
  empty_timeout_ms: () => [{ empty: true }, "empty now, to be closed once they have been for that long"],
  remove_after_ms: (next) => [
    { hosting: "external", min_beat_age_ms: next.remove_after_ms },
    "silent for longer, to be removed",
  ],
  lost_after_ms: (next) => [
    { heartbeat: "stale", min_beat_age_ms: next.lost_after_ms },
    "silent for longer, to be lost if they are hosted",
  ],
};

/**
 * Returns a sentence for each change that ends rooms.
 * @param {Fleet} fleet
 * @param {Change[]} changes
 */
export async function effectsOf(fleet, changes) {
  const next = { ...fleet, ...Object.fromEntries(changes.map(({ setting, value }) => [setting.name, value])) };
  const sentences = [];
  for (const { setting, value } of changes) {
    /** @param {number} ms */
    const length = (ms) => (ms === 0 && setting.zero === "never" ? Infinity : ms);
    const effect = length(value) < length(fleet[setting.name]) && EFFECTS[setting.name]?.(next);
    const rooms = effect ? await countRooms(fleet, effect[0]) : 0;
    if (effect && rooms > 0) sentences.push(`${setting.label}: ${count(rooms, "room")} ${effect[1]}.`);
  }
  return sentences;
}

/** @param {{fleet: Fleet, effects: string[], act: () => Promise<void>, onClose: () => void}} props */
export const ConfirmEffects = ({ fleet, effects, act, onClose }) =>
  html`<${Confirm} title="These settings end rooms" confirm="Save and end them" danger act=${act} onClose=${onClose}>
    <p class="subject"><bdi class="mono">${fleet.name}</bdi> in <strong>${fleet.env}</strong></p>
    ${effects.map((sentence) => html`<${Notice} key=${sentence} tone="warn">${sentence}<//>`)}
    <${Audited} />
  <//>`;
