/** @import { Summary } from "../../core/types.js" */
/** @import { Look } from "./signals.js" */
import { number } from "../../core/format.js";
import { html } from "../../core/html.js";
import { setParams } from "../../core/route.js";
import { Icon } from "../../parts/icon.js";
import { HEARTBEATS, PLACEMENTS } from "./signals.js";

/** @param {{title: string, param: string, looks: Record<string, Look>, counts?: Record<string, number>, chosen?: string}} props */
const Counts = ({ title, param, looks, counts, chosen }) =>
  html`<div class=${`counts ${param}`} role="group" aria-label=${`Rooms by ${title.toLowerCase()}`}>
    <span class="eyebrow" aria-hidden="true">${title}</span>
    <div class="card">
      ${Object.entries(looks).map(
        ([value, { label, tone, icon }]) => html`<button
          key=${value}
          class=${`count ${tone}`}
          aria-pressed=${value === chosen}
          onClick=${() => setParams({ [param]: value === chosen ? "" : value })}
        >
          <span class="label"><${Icon} name=${icon} />${label}</span>
          <strong>${counts ? number(counts[value] ?? 0) : "–"}</strong>
        </button>`,
      )}
    </div>
  </div>`;

/** @param {{summary?: Summary, params: Record<string, string>}} props */
export const SummaryBar = ({ summary, params }) =>
  html`<div class="summary">
    <${Counts} title="State" param="placement" looks=${PLACEMENTS} counts=${summary?.placement} chosen=${params.placement} />
    <${Counts} title="Heartbeat" param="heartbeat" looks=${HEARTBEATS} counts=${summary?.heartbeat} chosen=${params.heartbeat} />
  </div>`;
