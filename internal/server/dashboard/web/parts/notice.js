/** @import { ComponentChildren } from "preact" */
/** @import { ApiError } from "../core/api.js" */
import { contact } from "../core/api.js";
import { timeOfDay } from "../core/format.js";
import { html } from "../core/html.js";
import { isOutage, refresh, updatedAt } from "../core/poll.js";
import { session, signInAgain } from "../core/session.js";
import { Store, useStore } from "../core/store.js";
import { Icon } from "./icon.js";

/** @param {{tone: "info" | "warn" | "bad", children: ComponentChildren}} props */
export const Notice = ({ tone, children }) =>
  html`<div class=${`notice ${tone}`} role=${tone === "bad" ? "alert" : undefined}>
    <${Icon} name=${tone === "info" ? "details" : "warning"} />
    <div>${children}</div>
  </div>`;

/** Says why a request was refused. Of an outage, OutageNotice tells. @param {{error?: ApiError}} props */
export const Refusal = ({ error }) =>
  error && !isOutage(error) ? html`<${Notice} tone="bad">${error.message}<//>` : null;

export function OutageNotice() {
  const [state, at] = [useStore(contact), useStore(updatedAt)];
  if (state === "ok") return null;
  const isAway = state === "away";
  return html`<div class="notice bad outage" role="alert">
    <${Icon} name="warning" />
    <div>
      <strong>${isAway ? "usher is not answering." : session.value.key ? "This key was revoked, has expired, or is no longer known." : "Your session has ended."}</strong>
      ${at > 0 && ` What you see is old data, from ${timeOfDay(at)}.`}
    </div>
    <button class="button small" onClick=${isAway ? refresh : signInAgain}>${isAway ? "Try now" : "Sign in again"}</button>
  </div>`;
}

const TOAST_MS = 6000;
const toasts = new Store(/** @type {{text: string, icon: "check" | "warning"}[]} */ ([]));

/**
 * Says for a moment how an action ended.
 * @param {string} text
 * @param {"check" | "warning"} [icon]
 */
export function toast(text, icon = "check") {
  const entry = { text, icon };
  toasts.set([...toasts.value.slice(-2), entry]);
  setTimeout(() => toasts.set(toasts.value.filter((other) => other !== entry)), TOAST_MS);
}

export const Toasts = () =>
  html`<div class="toasts" role="status">
    ${useStore(toasts).map((entry) => html`<p key=${entry}><${Icon} name=${entry.icon} /><span>${entry.text}</span></p>`)}
  </div>`;
