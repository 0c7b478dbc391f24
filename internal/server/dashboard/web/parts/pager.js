import { useState } from "preact/hooks";
import { number } from "../core/format.js";
import { html } from "../core/html.js";
import { Icon } from "./icon.js";

export const PAGE_SIZE = 100;

/** @typedef {{cursor: string, before: number, back: () => void, forward: (cursor: string) => void}} Pages */

/**
 * Keeps the place in a paged list, which is the first page again whenever the question changes.
 * @param {string} question
 * @returns {Pages}
 */
export function usePages(question) {
  const [state, setState] = useState({ question, cursors: /** @type {string[]} */ ([]) });
  if (state.question !== question) setState({ question, cursors: [] });
  const cursors = state.question === question ? state.cursors : [];
  if (state.question !== question) setState({ question, cursors });
  /** @param {string[]} to */
  const turn = (to) => {
    setState({ question, cursors: to });
    scrollTo({ top: 0 });
  };
  return {
    cursor: cursors.at(-1) ?? "",
    before: cursors.length * PAGE_SIZE,
    back: () => turn(cursors.slice(0, -1)),
    // Until the next page has come, its own cursor is still the one on offer.
    forward: (cursor) => cursor !== cursors.at(-1) && turn([...cursors, cursor]),
  };
}

/** @param {{pages: Pages, shown: number, total?: number, next: string | null}} props */
export function Pager({ pages, shown, total, next }) {
  const range = shown > 0 ? `${number(pages.before + 1)}–${number(pages.before + shown)}` : "None";
  return html`<div class="pager">
    <span class="quiet">${range}${total !== undefined && ` of ${number(total)}`}</span>
    ${
      (next || pages.cursor) &&
      html`<button class="button small" disabled=${!pages.cursor} onClick=${pages.back}><${Icon} name="back" />Previous</button>
        <button class="button small" disabled=${!next} onClick=${() => next && pages.forward(next)}>Next<${Icon} name="next" /></button>`
    }
  </div>`;
}
