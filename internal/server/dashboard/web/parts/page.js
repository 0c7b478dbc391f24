/** @import { ComponentChildren } from "preact" */
/** @import { IconName } from "./icon.js" */
import { dateTime, duration } from "../core/format.js";
import { html } from "../core/html.js";
import { Icon } from "./icon.js";

/** A page's title, with its actions as children. @param {{title: string, about?: string, children?: ComponentChildren}} props */
export const PageHead = ({ title, about, children }) =>
  html`<div class="page-head">
    <div>
      <h1>${title}</h1>
      ${about && html`<p class="quiet">${about}</p>`}
    </div>
    ${children && html`<div class="actions">${children}</div>`}
  </div>`;

/** Stands in for a list that has nothing. @param {{icon: IconName, title: string, children?: ComponentChildren}} props */
export const Empty = ({ icon, title, children }) =>
  html`<div class="empty">
    <span class="emblem"><${Icon} name=${icon} /></span>
    <h2>${title}</h2>
    ${children}
  </div>`;

export const Loading = () => html`<p class="loading quiet" role="status">Loading…</p>`;

/** One line of a <dl class="facts">. @param {{name: string, children: ComponentChildren}} props */
export const Fact = ({ name, children }) => html`<div><dt>${name}</dt><dd>${children}</dd></div>`;

/** Stands for a value that is not there. */
export const None = () =>
  html`<span class="quiet"><span aria-hidden="true">–</span><span class="unseen">none</span></span>`;

/** Ids often differ only at their ends, so a long one is cut in its middle. @param {{text: string}} props */
export const Id = ({ text }) =>
  /^[!-~]{17,}$/.test(text) ? html`<span class="head">${text.slice(0, -6)}</span>${text.slice(-6)}` : text;

/** A user's text on one line, cut to fit, and whole on hover. @param {{text: string, mono?: boolean}} props */
export const Clipped = ({ text, mono }) =>
  text ? html`<bdi class=${mono ? "clip mono" : "clip"} title=${text}><${Id} text=${text} /></bdi>` : html`<${None} />`;

/** A link whose text is an id. Other props go to the link. @param {{text: string, kind?: string}} props */
export const IdLink = ({ text, kind = "", ...rest }) =>
  html`<a ...${rest} class=${`clip ${kind}`} title=${text} aria-label=${text}><bdi><${Id} text=${text} /></bdi></a>`;

/** How long before now a time was. @param {{at: string, now: number}} props */
export function Ago({ at, now }) {
  const age = now - Date.parse(at);
  return html`<time datetime=${at} title=${dateTime(at)}>${age < 1000 ? "just now" : `${duration(age, 1)} ago`}</time>`;
}
