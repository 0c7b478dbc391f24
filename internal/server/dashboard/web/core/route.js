// The page and all that it shows are in the URL's fragment: #/rooms?env=prod&q=eu
import { Store } from "./store.js";

/** @typedef {{page: string, params: Record<string, string>}} Route */
/** @typedef {Record<string, string | number | undefined>} Changes A parameter that is "" or undefined is left out. */

/** @returns {Route} */
function read() {
  const [, page = "", query = ""] = /^#\/([\w-]*)\??(.*)$/.exec(location.hash) ?? [];
  return { page: page || "rooms", params: Object.fromEntries(new URLSearchParams(query)) };
}

export const route = new Store(read());
addEventListener("hashchange", () => route.set(read()));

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
export const hrefWith = (changes) => href(route.value.page, { ...route.value.params, ...changes });

/**
 * Goes to a link. Replacing the present entry keeps typing out of the browser's history.
 * @param {string} link
 * @param {{replace?: boolean}} [how]
 */
export function go(link, { replace = false } = {}) {
  history[replace ? "replaceState" : "pushState"](null, "", link);
  route.set(read());
}

/**
 * @param {Changes} changes
 * @param {{replace?: boolean}} [how]
 */
export const setParams = (changes, how) => go(hrefWith(changes), how);
