/** @import { Fleet } from "../../core/types.js" */
/** @import { Look } from "../rooms/signals.js" */
/** @import { Deployment } from "./types.js" */
import { useState } from "preact/hooks";
import { count, dateTime, number } from "../../core/format.js";
import { html } from "../../core/html.js";
import { Badge } from "../../parts/badge.js";
import { Drawer } from "../../parts/dialog.js";
import { Notice } from "../../parts/notice.js";
import { Ago, Fact } from "../../parts/page.js";
import { timeInWords } from "./amount.js";
import { fleetHref } from "./common.js";
import { memory } from "./machines.js";

/** @type {Record<Deployment["status"], Look>} */
const STATUSES = {
  current: { label: "Current", tone: "good", icon: "open" },
  pending: { label: "Pending", tone: "info", icon: "clock" },
  failed: { label: "Failed", tone: "bad", icon: "warning" },
  inactive: { label: "Inactive", tone: "plain", icon: "pause" },
};

/** @param {{deployment: Deployment}} props */
export function DeploymentBadge({ deployment: { status } }) {
  const { label, tone, icon } = STATUSES[status] ?? { label: status, tone: "plain" };
  return html`<${Badge} tone=${tone} icon=${icon}>${label}<//>`;
}

/** Quotes where an argument's ends would not show. @param {Deployment} deployment */
export const commandOf = ({ command }) =>
  command.map((word) => (/^[^\s"]+$/.test(word) ? word : JSON.stringify(word))).join(" ");

/** @param {Deployment} deployment */
export const sourceOf = ({ image, build, base_image }) =>
  image
    ? `Image ${image}`
    : build
      ? `Build ${build}${base_image ? ` on ${base_image}` : ""}`
      : "A program on the machines";

/** @param {{fleet: Fleet, failure: NonNullable<Deployment["failure"]>, readAt: number}} props */
export const FailedStarts = ({ fleet, failure, readAt }) =>
  failure.count === 0
    ? html`A process found no machine <${Ago} at=${failure.at} now=${readAt} />.`
    : html`${count(failure.count, "failed start")}, the last <${Ago} at=${failure.at} now=${readAt} />. ${" "}
    <a href=${fleetHref(fleet, { section: "processes", process: failure.process })}>Read its log</a>`;

/** @param {Deployment} d */
function factsOf(d) {
  const warm = Object.entries(d.warm).map(([region, n]) => `${n} in ${region}`);
  return {
    Created: dateTime(d.created_at),
    "Created by": d.created_by,
    Activated: d.activated_at && dateTime(d.activated_at),
    Port: `${d.port || "Given by usher"}, ${d.transport}`,
    "Extra ports": d.extra_ports.map(({ name, transport }) => `${name} (${transport})`).join(", "),
    Rooms: `${number(d.rooms_per_process)} to a process, with ${count(d.capacity, "seat")}`,
    Processes: `${number(d.processes)} of at most ${number(d.max_processes)}`,
    "Kept warm":
      (warm.join(", ") || "None") + (d.warm_percent ? `, or ${d.warm_percent}% of those in use if that is more` : ""),
    Reserves: [d.cpu > 0 && `${d.cpu} CPU`, d.memory_mb > 0 && memory(d.memory_mb)].filter(Boolean).join(", "),
    "Start timeout": timeInWords(d.start_timeout_ms),
    "Idle timeout": d.idle_timeout_ms > 0 ? timeInWords(d.idle_timeout_ms) : "Never",
    "Stop grace": timeInWords(d.stop_grace_ms),
    "On a crash": d.on_crash === "suspend" ? "Rooms are suspended" : "Rooms are destroyed",
  };
}

/** A value is not in the page until it is asked for. @param {{name: string, value: string}} props */
function Variable({ name, value }) {
  const [isShown, show] = useState(false);
  const action = isShown ? "Hide" : "Show";
  return html`<div>
    <dt class="mono exact">${name}</dt>
    <dd class="copyable">
      ${isShown ? html`<bdi class="mono exact">${value}</bdi>` : html`<span class="quiet">Hidden</span>`}
      <button class="button small" aria-label=${`${action} the value of ${name}`} onClick=${() => show(!isShown)}>${action}</button>
    </dd>
  </div>`;
}

/** @param {{fleet: Fleet, deployment: Deployment, readAt: number, onClose: () => void}} props */
export function DeploymentDetails({ fleet, deployment, readAt, onClose }) {
  const { failure } = deployment;
  const labels = Object.entries(deployment.labels);
  const variables = Object.entries(deployment.env ?? {});
  return html`<${Drawer} title=${`Version ${deployment.version}`} tools=${html`<${DeploymentBadge} deployment=${deployment} />`} onClose=${onClose}>
    ${
      failure &&
      html`<${Notice} tone="warn">
        <p class="exact">${failure.error}</p>
        <${FailedStarts} fleet=${fleet} failure=${failure} readAt=${readAt} />
      <//>`
    }
    <dl class="facts">
      <${Fact} name="Runs">${sourceOf(deployment)}<//>
      ${deployment.command.length > 0 && html`<${Fact} name="Command"><bdi class="mono exact">${commandOf(deployment)}</bdi><//>`}
      ${Object.entries(factsOf(deployment)).map(([name, text]) => text && html`<${Fact} key=${name} name=${name}>${text}<//>`)}
    </dl>
    ${
      labels.length > 0 &&
      html`<section>
        <h3>Labels</h3>
        <dl class="facts variables">
          ${labels.map(([name, value]) => html`<div key=${name}><dt class="mono exact">${name}</dt><dd><bdi class="mono exact">${value}</bdi></dd></div>`)}
        </dl>
      </section>`
    }
    ${
      variables.length > 0 &&
      html`<section>
        <h3>Environment variables</h3>
        <dl class="facts variables">${variables.map(([name, value]) => html`<${Variable} key=${name} name=${name} value=${value} />`)}</dl>
      </section>`
    }
  <//>`;
}
