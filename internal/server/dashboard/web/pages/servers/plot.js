/** @import { Sample } from "./history.js" */
import { useState } from "preact/hooks";
import { count, duration, number, timeOfDay } from "../../core/format.js";
import { html } from "../../core/html.js";
import { REFRESH_MS } from "../../core/poll.js";
import { Panel } from "./common.js";
import { HISTORY_MS } from "./history.js";

const MINUTE = 60_000;
const QUARTERS = [0, 1, 2, 3, 4];
/** No line is drawn across a longer time: the page was paused or hidden, or usher was away. */
const GAP_MS = 3 * REFRESH_MS;
const SERIES = /** @type {const} */ ([
  ["players", "Players"],
  ["rooms", "Rooms"],
]);
const compact = new Intl.NumberFormat("en", { notation: "compact", maximumFractionDigits: 2 });

/**
 * Returns the least round, whole step of which four reach a value.
 * @param {number} most
 */
function stepFor(most) {
  const least = Math.max(1, most / 4);
  const power = 10 ** Math.floor(Math.log10(least));
  const steps = [1, 1.5, 2, 2.5, 3, 4, 5, 6, 8].map((factor) => factor * power);
  return steps.find((step) => step >= least && Number.isInteger(step)) ?? 10 * power;
}

/** @param {Sample[]} samples */
function describe(samples) {
  const ranges = SERIES.map(([name, label]) => {
    const values = samples.map((sample) => sample[name]);
    return `${label}: ${number(values.at(-1) ?? 0)} now, from ${number(Math.min(...values))} to ${number(Math.max(...values))}.`;
  });
  return `Plot of ${count(samples.length, "reading")}. ${ranges.join(" ")}`;
}

/** Players are a disc and rooms a square. @param {{name: string, x: string, y: string}} props */
const Marker = ({ name, x, y }) =>
  html`<rect class=${`marker ${name}`} x=${x} y=${y} width="8" height="8" rx=${name === "players" ? 4 : 0} />`;

/** Positions are percentages, so that the plot takes any width and its text keeps its size. @param {{samples: Sample[], marked: Sample, onPoint: (at: number) => void}} props */
function Chart({ samples, marked, onPoint }) {
  const [start, end] = [samples[0]?.at ?? 0, samples.at(-1)?.at ?? 0];
  const span = Math.max(1, Math.ceil((end - start) / MINUTE)) * MINUTE;
  const step = stepFor(Math.max(...samples.flatMap(({ rooms, players }) => [rooms, players])));
  /** @param {number} at */
  const x = (at) => (100 * (at - start)) / span;
  /** @param {number} value */
  const y = (value) => 100 - (25 * value) / step;
  /** @param {"rooms" | "players"} name */
  const line = (name) =>
    samples
      .map((sample, i) => {
        const point = `${x(sample.at).toFixed(2)} ${y(sample[name]).toFixed(2)}`;
        return sample.at - (samples[i - 1]?.at ?? 0) > GAP_MS ? `M${point}h0` : `L${point}`;
      })
      .join("");
  /** @param {PointerEvent} event */
  const point = (event) => {
    const area = /** @type {Element} */ (event.currentTarget).getBoundingClientRect();
    const at = start + (span * (event.clientX - area.left)) / area.width;
    onPoint(samples.reduce((a, b) => (Math.abs(b.at - at) < Math.abs(a.at - at) ? b : a)).at);
  };
  const markedX = `${x(marked.at)}%`;
  return html`<div class="plot">
    <svg role="img" aria-label=${describe(samples)} onPointerMove=${point} onPointerLeave=${() => onPoint(0)}>
      ${QUARTERS.map((i) => {
        const level = `${y(i * step)}%`;
        return html`<g key=${i}>
          <line class="grid" x2="100%" y1=${level} y2=${level} />
          <text class="level" x="-10" y=${level} dy="4">${compact.format(i * step)}</text>
          <text class=${`time quarter-${i}`} x=${`${25 * i}%`} y="100%" dy="22">${timeOfDay(start + (span * i) / 4)}</text>
        </g>`;
      })}
      <line class="cursor" x1=${markedX} x2=${markedX} y2="100%" />
      <svg viewBox="0 0 100 100" preserveAspectRatio="none">
        ${SERIES.map(([name]) => html`<path key=${name} class=${`series ${name}`} d=${line(name)} />`)}
      </svg>
      ${SERIES.map(([name]) => html`<${Marker} key=${name} name=${name} x=${markedX} y=${`${y(marked[name])}%`} />`)}
    </svg>
    ${samples.length === 1 && html`<p class="first quiet">The lines grow while this page is open.</p>`}
  </div>`;
}

/** @param {{samples: Sample[]}} props */
const Readings = ({ samples }) =>
  html`<div class="readings" tabindex="0" role="group" aria-label="Readings">
    <table>
      <caption class="unseen">Rooms and players, newest first</caption>
      <thead>
        <tr><th scope="col">Time</th>${SERIES.map(([name, label]) => html`<th key=${name} scope="col" class="number">${label}</th>`)}</tr>
      </thead>
      <tbody>
        ${samples.toReversed().map(
          (sample) => html`<tr key=${sample.at}>
            <th scope="row">${timeOfDay(sample.at)}</th>
            ${SERIES.map(([name]) => html`<td key=${name} class="number">${number(sample[name])}</td>`)}
          </tr>`,
        )}
      </tbody>
    </table>
  </div>`;

/** @param {{samples: Sample[]}} props */
export function Plot({ samples }) {
  const [pointedAt, setPointedAt] = useState(0);
  const [asTable, setAsTable] = useState(false);
  const marked = samples.find(({ at }) => at === pointedAt) ?? samples.at(-1);
  if (!marked) return null;
  const tools = html`<div class="legend">
    <span class="quiet">${timeOfDay(marked.at)}</span>
    ${SERIES.map(
      ([name, label]) => html`<span key=${name} class="line">
        <svg aria-hidden="true"><path class=${`series ${name}`} d="M1 6h30" /><${Marker} name=${name} x="16" y="6" /></svg>
        ${label} <strong>${number(marked[name])}</strong>
      </span>`,
    )}
    <button class="button small" onClick=${() => setAsTable(!asTable)}>${asTable ? "Show as plot" : "Show as table"}</button>
  </div>`;
  return html`<${Panel} title="Rooms and players" about=${`Since this page was opened, up to ${duration(HISTORY_MS)}.`} tools=${tools}>
    ${asTable ? html`<${Readings} samples=${samples} />` : html`<${Chart} samples=${samples} marked=${marked} onPoint=${setPointedAt} />`}
  <//>`;
}
