import htm from "htm";
import { h } from "preact";

/** Builds elements from a template. A value in it is always text or an attribute, never markup. */
export const html = /** @type {(strings: TemplateStringsArray, ...values: unknown[]) => import("preact").VNode} */ (
  htm.bind(h)
);

/**
 * Joins the class names that are not false.
 * @param {...(string | false | null | undefined)} names
 */
export const classes = (...names) => names.filter(Boolean).join(" ");

/**
 * Returns what is in the field that an event is about.
 * @param {Event} event
 */
export const fieldValue = (event) => /** @type {HTMLInputElement} */ (event.currentTarget).value;
