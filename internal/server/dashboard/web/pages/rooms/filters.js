import { useId } from "preact/hooks";
import { classes, html } from "../../core/html.js";
import { setParams } from "../../core/route.js";
import { Icon } from "../../parts/icon.js";
import { HEARTBEATS, HOSTINGS, PLACEMENTS } from "./signals.js";

/** @typedef {{label: string, choices?: Record<string, {label: string}>, isNumber?: boolean}} Filter */

/** Each is a parameter of the page's URL, and of the API's list of rooms. @satisfies {Record<string, Filter>} */
export const FILTERS = {
  hosting: { label: "Hosting", choices: HOSTINGS },
  fleet: { label: "Game server" },
  region: { label: "Region" },
  min_free: { label: "Free seats, at least", isNumber: true },
  placement: { label: "State", choices: PLACEMENTS },
  studio_state: { label: "Studio state" },
  heartbeat: { label: "Heartbeat", choices: HEARTBEATS },
  instance: { label: "Instance" },
};

/** @typedef {keyof typeof FILTERS} FilterName */
export const FILTER_NAMES = /** @type {FilterName[]} */ (Object.keys(FILTERS));

/** @param {string[]} names */
export const without = (names) => Object.fromEntries(names.map((name) => [name, ""]));

/** @param {{name: FilterName, value?: string, suggestions?: string[]}} props */
function Field({ name, value = "", suggestions = [] }) {
  const id = useId();
  /** @type {Filter} */
  const { label, choices, isNumber } = FILTERS[name];
  return html`<label class="field">
    ${label}
    ${
      choices
        ? html`<select name=${name}>
            <option value="">Any</option>
            ${Object.entries(choices).map(([key, choice]) => html`<option value=${key} defaultSelected=${key === value}>${choice.label}</option>`)}
          </select>`
        : html`<input name=${name} defaultValue=${value} type=${isNumber ? "number" : "text"} min=${isNumber ? 0 : undefined} list=${id} autocomplete="off" />
            <datalist id=${id}>${suggestions.map((text) => html`<option key=${text} value=${text} />`)}</datalist>`
    }
  </label>`;
}

const MENU_WIDTH = 248;

/**
 * A column's button that opens its filters.
 * @param {{column: string, names: FilterName[], params: Record<string, string>, suggestions: Partial<Record<FilterName, string[]>>}} props
 */
export function FilterMenu({ column, names, params, suggestions }) {
  const id = useId();
  const menu = () => /** @type {HTMLFormElement} */ (document.getElementById(id));
  const isSet = names.some((name) => params[name]);

  /** @param {Event} event */
  function place(event) {
    const { left, bottom } = /** @type {HTMLElement} */ (event.currentTarget).getBoundingClientRect();
    menu().style.left = `${scrollX + Math.max(8, Math.min(left - 24, document.body.clientWidth - MENU_WIDTH - 8))}px`;
    menu().style.top = `${scrollY + bottom + 6}px`;
    menu().reset();
  }
  /** @param {Record<string, string>} changes */
  function apply(changes) {
    menu().hidePopover();
    setParams(changes);
  }
  /** @param {SubmitEvent} event */
  function submit(event) {
    event.preventDefault();
    apply(Object.fromEntries([...new FormData(menu())].map(([name, value]) => [name, String(value).trim()])));
  }
  const label = `Filter by ${column}${isSet ? " (set)" : ""}`;
  return html`<button class=${classes("icon-button filter", isSet && "set")} popovertarget=${id} aria-label=${label} title=${label} onClick=${place}>
      <${Icon} name="filter" />
    </button>
    <form id=${id} class="menu" popover="auto" onSubmit=${submit}>
      ${names.map((name) => html`<${Field} key=${name} name=${name} value=${params[name]} suggestions=${suggestions[name]} />`)}
      <div class="actions">
        <button type="button" class="button small" onClick=${() => apply(without(names))}>Clear</button>
        <button class="button small primary">Apply</button>
      </div>
    </form>`;
}

/** The filters in force, each a button that takes it off. @param {{params: Record<string, string>}} props */
export function FilterChips({ params }) {
  return FILTER_NAMES.filter((name) => params[name]).map((name) => {
    /** @type {Filter} */
    const { label, choices } = FILTERS[name];
    const value = params[name] ?? "";
    const text = `${label}: ${choices?.[value]?.label ?? value}`;
    return html`<button key=${name} class="chip" aria-label=${`Clear filter ${text}`} onClick=${() => setParams({ [name]: "" })}>
      <span class="clip">${text}</span><${Icon} name="close" />
    </button>`;
  });
}
