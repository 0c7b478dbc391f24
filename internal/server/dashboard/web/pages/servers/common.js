/** @import { ComponentChildren } from "preact" */
/** @import { Fleet } from "../../core/types.js" */

import { call, path } from "../../core/api.js";
import { number } from "../../core/format.js";
import { classes, html } from "../../core/html.js";
import { usePoll } from "../../core/poll.js";
import { href } from "../../core/route.js";
import { CopyButton } from "../../parts/copy.js";

/** @param {Fleet} fleet */
export const fleetPath = ({ env, name }) => path`/envs/${env}/fleets/${name}`;

/**
 * Returns the link to a game server, or to one of its sections.
 * @param {Fleet} fleet
 * @param {Record<string, string | number>} [params]
 */
export const fleetHref = (fleet, params) => href("servers", { fleet: fleet.name, ...params });

/** A card with a heading, and tools beside it. @param {{title: string, about?: string, tools?: ComponentChildren, children: ComponentChildren}} props */
export const Panel = ({ title, about, tools, children }) =>
  html`<section class="card panel" aria-label=${title}>
    <div class="panel-head">
      <div><h2>${title}</h2>${about && html`<p class="quiet">${about}</p>`}</div>
      ${tools}
    </div>
    ${children}
  </section>`;

/** @typedef {[title: string, className?: string]} Column */

/** A table whose rows become cards on a narrow screen. @param {{name: string, caption: string, columns: Column[], children: ComponentChildren}} props */
export const Table = ({ name, caption, columns, children }) =>
  html`<table class=${`stacks ${name}`}>
    <caption class="unseen">${caption}</caption>
    <thead>
      <tr>
        ${columns.map(
          ([title, className]) =>
            html`<th key=${title} scope="col" class=${className}><span class=${classes(className === "tools" && "unseen")}>${title}</span></th>`,
        )}
      </tr>
    </thead>
    <tbody>${children}</tbody>
  </table>`;

/** @param {{label: string, value: number}} props */
export const CountCell = ({ label, value }) =>
  html`<td class=${classes("number", value === 0 && "quiet")} data-label=${label}>${number(value)}</td>`;

/** @param {{text: string}} props */
export const Command = ({ text }) =>
  html`<div class="command"><pre>${text}</pre><${CopyButton} text=${text} what="command" /></div>`;

export const Audited = () => html`<p class="quiet">This is recorded in the audit log.</p>`;

/** Returns the regions that have a machine for a game server, once they are known. @param {Fleet} fleet */
export function useRegions({ env, name }) {
  /** @type {{env?: string, fleet?: string, region: string}[] | undefined} */
  const machines = usePoll("", (signal) => call("GET", "/machines", { signal })).data?.machines;
  const own = machines?.filter((machine) => (machine.env ?? env) === env && (machine.fleet ?? name) === name);
  return own && [...new Set(own.map(({ region }) => region))].sort();
}
