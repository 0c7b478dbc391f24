import { useRef } from "preact/hooks";
import { number } from "../core/format.js";
import { html } from "../core/html.js";
import { route, setParams } from "../core/route.js";
import { useStore } from "../core/store.js";
import { Icon } from "./icon.js";

export const PAGE_SIZE = 100;

/** @typedef {{cursor: string, before: number, knowsWayBack: boolean, back: () => void, forward: (cursor: string) => void}} Pages */

/**
 * Keeps the place in a paged list in the URL, as its page and the cursor that it comes after.
 * @param {string} question
 * @returns {Pages}
 */
export function usePages(question) {
  const { page: text, after: cursor = "" } = useStore(route).params;
  const page = cursor ? Math.max(2, Number.parseInt(text ?? "", 10) || 0) : 1;
  // A cursor leads only forward, so a page that was opened from a link has no way back but to the first.
  const seen = useRef(/** @type {Map<string, string>} */ (new Map())).current.set(`${page} ${question}`, cursor);
  const previous = seen.get(`${page - 1} ${question}`);
  /** @type {(to: number, after?: string) => void} */
  const turn = (to, after) => {
    setParams({ page: after && to, after });
    scrollTo({ top: 0 });
  };
  return {
    cursor,
    before: (page - 1) * PAGE_SIZE,
    knowsWayBack: page <= 2 || previous !== undefined,
    back: () => turn(page - 1, previous),
    // Until the next page has come, its own cursor is still the one on offer.
    forward: (next) => next !== cursor && turn(page + 1, next),
  };
}

/** @param {{pages: Pages, shown: number, total?: number, next: string | null}} props */
export function Pager({ pages, shown, total, next }) {
  const range = shown > 0 ? `${number(pages.before + 1)}–${number(pages.before + shown)}` : "None";
  return html`<div class="pager">
    <span class="quiet">${range}${total !== undefined && ` of ${number(total)}`}</span>
    ${
      (next || pages.cursor) &&
      html`<button class="button small" disabled=${!pages.cursor} onClick=${pages.back}><${Icon} name="back" />${pages.knowsWayBack ? "Previous" : "First"}</button>
        <button class="button small" disabled=${!next} onClick=${() => next && pages.forward(next)}>Next<${Icon} name="next" /></button>`
    }
  </div>`;
}
