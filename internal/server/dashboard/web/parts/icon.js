import { html } from "../core/html.js";

/**
 * @param {number} x
 * @param {number} y
 * @param {number} r
 */
const circle = (x, y, r) => `M${x - r} ${y}a${r} ${r} 0 1 0 ${2 * r} 0a${r} ${r} 0 1 0 ${-2 * r} 0`;
const RING = circle(8, 8, 6);

/** Strokes on a grid of 16. */
const PATHS = {
  rooms: "M2.5 2.5h4.2v4.2H2.5zM9.3 2.5h4.2v4.2H9.3zM2.5 9.3h4.2v4.2H2.5zM9.3 9.3h4.2v4.2H9.3z",
  server: "M2 2.5h12V7H2zM2 9h12v4.5H2zM4.5 4.75h.5M4.5 11.25h.5",
  players: `${circle(6, 5, 2.4)}M1.5 13.5c.3-4.7 8.7-4.7 9 0M10.5 2.8c2.3.5 2.3 4 0 4.4M12.2 10.2c1.4.6 2.2 1.7 2.3 3.3`,
  audit: "M3 1.8h10v12.4H3zM5.6 5h4.8M5.6 8h4.8M5.6 11h2.8",
  key: `${circle(5, 11, 3)}M7.2 8.8 13.5 2.5M11.5 4.5l2 2`,
  leave: "M6.5 2.5h-4v11h4M6.5 8H14M11 5l3 3-3 3",
  search: `${circle(7, 7, 4.5)}M10.4 10.4 14 14`,
  filter: "M2.5 4h11M4.5 8h7M6.8 12h2.4",
  up: "M8 13V3M4.5 6.5 8 3l3.5 3.5",
  down: "M8 3v10M4.5 9.5 8 13l3.5-3.5",
  back: "M10 3 5 8l5 5",
  next: "m6 3 5 5-5 5",
  details: `${RING}M8 7.5V11M8 5.2v.1`,
  trash: "M2.5 4.2h11M6 4V2.2h4V4M3.9 4.5l.7 9.3h6.8l.7-9.3M6.7 7v4.2M9.3 7v4.2",
  copy: "M5.5 5.5h8v8h-8zM3 10.5h-.5v-8h8V3",
  check: "m3 8.5 3.3 3.3L13 4.7",
  close: "m3.5 3.5 9 9M12.5 3.5l-9 9",
  plus: "M8 3v10M3 8h10",
  again: "M13.3 8.5a5.4 5.4 0 1 1-1.7-4.4L13.3 5.7M13.5 2.5v3.4h-3.4",
  warning: "M8 2 14.5 13.5h-13zM8 6.5v3.2M8 11.6v.1",
  open: `${RING}M5.4 8.2l1.8 1.8 3.4-3.8`,
  full: `${RING}M5.2 6.6h5.6M5.2 9.4h5.6`,
  clock: `${RING}M8 4.8V8l2.2 1.4`,
  lock: "M3.5 7h9v6.7h-9zM5.5 7V4.8a2.5 2.5 0 0 1 5 0V7",
  closing: `${RING}M5.9 5.9l4.2 4.2M10.1 5.9l-4.2 4.2`,
  pause: "M5.8 3.5v9M10.2 3.5v9",
  pulse: "M1.5 8.3h3L6.3 3.5l3.3 9 1.9-4.2h3",
  flat: "M1.5 8h4M7.8 8h.4M10.5 8h4",
  hidden: `M1.5 8C4.5 2.7 11.5 2.7 14.5 8c-3 5.3-10 5.3-13 0M3 13.5l10-11`,
};

/** @typedef {keyof typeof PATHS} IconName */

/** An icon is decoration: what it stands for is also said in words. @param {{name: IconName}} props */
export const Icon = ({ name }) =>
  html`<svg class="icon" viewBox="0 0 16 16" aria-hidden="true"><path d=${PATHS[name]} /></svg>`;
