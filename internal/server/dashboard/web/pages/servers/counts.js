/** @import { Fleet } from "../../core/types.js" */
import { number } from "../../core/format.js";
import { html } from "../../core/html.js";
import { Fact } from "../../parts/page.js";

export const COUNTS = /** @type {const} */ ([
  ["rooms", "Rooms"],
  ["stale_rooms", "Stale"],
  ["players", "Players"],
  ["held", "Held"],
  ["suspended_rooms", "Suspended"],
  ["processes", "Processes"],
]);

/** The counts of some fleets, added up. @param {{fleets: Fleet[]}} props */
export const Counts = ({ fleets }) =>
  html`<dl class="card totals">
    ${COUNTS.map(
      ([field, label]) =>
        html`<${Fact} key=${field} name=${label}>${number(fleets.reduce((sum, fleet) => sum + fleet[field], 0))}<//>`,
    )}
  </dl>`;
