import { messageOf } from "../core/api.js";
import { html } from "../core/html.js";

/** A labelled line of text in a form. Other props go to the input. @param {{label: string, about?: string}} props */
export const TextField = ({ label, about, ...rest }) =>
  html`<div class="field">
    <label class="field">${label}<input autocomplete="off" spellcheck=${false} ...${rest} /></label>
    ${about && html`<span class="under">${about}</span>`}
  </div>`;

/**
 * Returns a handler for a failed request. A refusal starts with the API's name for a field, and a form has its own.
 * @param {Record<string, string>} labels
 * @returns {(error: unknown) => never}
 */
export const withLabels = (labels) => (error) => {
  throw new Error(messageOf(error).replace(/^[\w.]+(?=:)/, (field) => labels[field] ?? field));
};
