/** @import { ComponentChildren } from "preact" */
/** @import { IconName } from "./icon.js" */
import { html } from "../core/html.js";
import { Icon } from "./icon.js";

/** @typedef {"good" | "info" | "warn" | "bad" | "plain"} Tone */

/** A state, told by its words and its icon as well as its colour. @param {{tone: Tone, icon?: IconName, children: ComponentChildren}} props */
export const Badge = ({ tone, icon, children }) =>
  html`<span class=${`badge ${tone}`}>${icon && html`<${Icon} name=${icon} />`}${children}</span>`;
