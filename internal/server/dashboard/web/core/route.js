// The page and all that it shows are in the URL's fragment: #/rooms?env=prod&q=eu
import { Store } from "./store.js";

/** @typedef {{page: string, params: Record<string, string>}} Route */
/** @typedef {Record<string, string | number | undefined>} Changes A parameter that is "" or undefined is left out. */

/**
 * @param {string} link
 * @returns {Route}
 */
function parse(link) {
  const [, page = "", query = ""] = /^#\/([\w-]*)\??(.*)$/.exec(link) ?? [];
  return { page: page || "rooms", params: Object.fromEntries(new URLSearchParams(query)) };
}

export const route = new Store(parse(location.hash));

/** Set by a page that has unsaved work. It returns true to stay, and then asks the user itself. */
export const guard = new Store(/** @type {((to: Route, link: string) => boolean) | null} */ (null));

function follow() {
  const next = parse(location.hash);
  if (guard.value?.(next, location.hash)) history.replaceState(null, "", hrefWith({}));
  else route.set(next);
}
addEventListener("hashchange", follow);
addEventListener("beforeunload", (event) => guard.value && event.preventDefault());

/** These open a panel over a list. A change of any other parameter makes it another list, from its first page. */
const PANELS = ["env", "room", "player", "process", "version"];

/**
 * Returns the link to a page, in the present environment unless it names another.
 * @param {string} page
 * @param {Changes} [params]
 */
export function href(page, params = {}) {
  const query = new URLSearchParams();
  for (const [name, value] of Object.entries({ env: route.value.params.env, ...params })) {
    if (value !== undefined && value !== "") query.set(name, String(value));
  }
  return `#/${page}${query.size > 0 ? "?" : ""}${query}`;
}

/**
 * Returns the link to the present page with some parameters changed.
 * @param {Changes} changes
 */
export function hrefWith(changes) {
  const place = Object.keys(changes).every((name) => PANELS.includes(name)) ? {} : { page: "", after: "" };
  return href(route.value.page, { ...route.value.params, ...place, ...changes });
}

/**
 * Goes to a link. Replacing the present entry keeps typing out of the browser's history.
 * @param {string} link
 * @param {{replace?: boolean}} [how]
 */
export function go(link, { replace = false } = {}) {
  history[replace ? "replaceState" : "pushState"](null, "", link);
  follow();
}

/**
 * @param {Changes} changes
 * @param {{replace?: boolean}} [how]
 */
export const setParams = (changes, how) => go(hrefWith(changes), how);
