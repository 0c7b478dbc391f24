import { fieldValue, html } from "../../core/html.js";

/** A number as it is typed, and the size of its unit. @typedef {{text: string, unit: number}} Amount */

/** @type {[string, number][]} */
const UNITS = [
  ["milliseconds", 1],
  ["seconds", 1000],
  ["minutes", 60_000],
  ["hours", 3_600_000],
  ["days", 86_400_000],
];

/**
 * Returns a time in the largest unit in which it is whole.
 * @param {number} ms
 * @returns {Amount}
 */
export function timeAmount(ms) {
  const unit = ms === 0 ? 1000 : (UNITS.findLast(([, size]) => ms % size === 0)?.[1] ?? 1);
  return { text: String(ms / unit), unit };
}

/**
 * Returns a time exactly: "90 seconds".
 * @param {number} ms
 */
export function timeInWords(ms) {
  const { text, unit } = timeAmount(ms);
  const name = UNITS.find(([, size]) => size === unit)?.[0] ?? "";
  return `${text} ${text === "1" ? name.slice(0, -1) : name}`;
}

/**
 * Returns an amount in its smallest unit, or NaN if that is no whole number from 0 up.
 * @param {Amount} amount
 */
export function wholeOf({ text, unit }) {
  const exact = /^\s*(\d+\.?\d*|\.\d+)\s*$/.test(text) ? Number(text) * unit : Number.NaN;
  const whole = Math.round(exact);
  return Number.isSafeInteger(whole) && Math.abs(exact - whole) < 1e-4 ? whole : Number.NaN;
}

/**
 * A field for a number, with a choice of unit if it is a time. Other props go to the input.
 * @param {{label: string, amount: Amount, isTime: boolean, onChange: (amount: Amount) => void}} props
 */
export const AmountField = ({ label, amount, isTime, onChange, ...rest }) =>
  html`<div class="amount">
    <input
      ...${rest}
      inputmode="decimal"
      autocomplete="off"
      value=${amount.text}
      onInput=${(/** @type {Event} */ event) => onChange({ ...amount, text: fieldValue(event) })}
    />
    ${
      isTime &&
      html`<select
        aria-label=${`Unit of ${label}`}
        value=${amount.unit}
        onChange=${(/** @type {Event} */ event) => onChange({ ...amount, unit: Number(fieldValue(event)) })}
      >${UNITS.map(([name, size]) => html`<option key=${name} value=${size}>${name}</option>`)}</select>`
    }
  </div>`;
