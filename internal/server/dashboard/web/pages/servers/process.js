/** @import { Fleet } from "../../core/types.js" */
/** @import { Look } from "../rooms/signals.js" */
/** @import { Process } from "./types.js" */
import { useState } from "preact/hooks";
import { call, path } from "../../core/api.js";
import { count, dateTime } from "../../core/format.js";
import { html } from "../../core/html.js";
import { usePoll } from "../../core/poll.js";
import { href } from "../../core/route.js";
import { may } from "../../core/session.js";
import { Badge } from "../../parts/badge.js";
import { Copyable, CopyButton } from "../../parts/copy.js";
import { Confirm, Drawer } from "../../parts/dialog.js";
import { Notice, Refusal } from "../../parts/notice.js";
import { Fact, Loading } from "../../parts/page.js";
import { fleetHref, fleetPath } from "./common.js";
import { useDeployments } from "./deployments.js";
import { Log } from "./log.js";
import { memory } from "./machines.js";

/** @type {Record<Process["status"], Look>} */
export const STATUSES = {
  starting: { label: "Starting", tone: "info", icon: "clock" },
  running: { label: "Running", tone: "good", icon: "pulse" },
  stopping: { label: "Stopping", tone: "warn", icon: "closing" },
  stopped: { label: "Stopped", tone: "plain", icon: "flat" },
};

/** The reasons to stop that are nobody's wish. @type {Record<string, string>} */
const FAULTS = {
  crashed: "Crashed",
  hung: "Hung",
  start_failed: "Failed to start",
  start_timeout: "Start timed out",
  lost: "Lost",
};

/** @type {Record<string, string>} */
const REASONS = { exited: "Ended by itself", idle: "Was idle", empty: "Had no room left", operator: "By an operator" };

/** @type {(fleet: Fleet, id: string) => string} */
const processPath = (fleet, id) => fleetPath(fleet) + path`/processes/${id}`;

/** @param {Process} process */
export const mayStop = ({ status }) => may("admin") && (status === "starting" || status === "running");

/** @param {Process} process */
export const addressOf = ({ host, port }) => (port && host ? `${host.includes(":") ? `[${host}]` : host}:${port}` : "");

/** What a process uses, from its first sample until it stops. @param {Process} process */
export const loadOf = ({ status, cpu, memory_mb }) =>
  memory_mb > 0 && status !== "stopped" ? { cpu: `${cpu.toFixed(2)} CPU`, memory: memory(Math.ceil(memory_mb)) } : null;

/** @param {{process: Process}} props */
export function ProcessStatus({ process: { status, stop_reason, exit_code, warm, waiting } }) {
  const reason = stop_reason ?? "";
  const fault = status === "stopped" && FAULTS[reason];
  /** @type {Look} */
  const look = fault
    ? { label: fault, tone: "bad", icon: "warning" }
    : (STATUSES[status] ?? { label: status, tone: "plain" });
  const notes = [
    waiting,
    !fault && (REASONS[reason] ?? FAULTS[reason] ?? reason),
    exit_code !== null && `Exit code ${exit_code}`,
  ].filter(Boolean);
  return html`<span class="line">
      <${Badge} tone=${look.tone} icon=${look.icon}>${look.label}<//>
      ${warm && status !== "stopped" && html`<span class="tag">Warm</span>`}
    </span>
    ${notes.length > 0 && html`<span class="under">${notes.join(" · ")}</span>`}`;
}

/** @param {{fleet: Fleet, process: Process, onClose: () => void}} props */
export function StopProcess({ fleet, process, onClose }) {
  const onCrash = useDeployments(fleet).data?.find(({ version }) => version === process.version)?.on_crash;
  const fate = onCrash ? { destroy: "destroyed", suspend: "suspended" }[onCrash] : "destroyed or suspended";
  const act = async () => {
    await call("DELETE", processPath(fleet, process.id));
    return `Process ${process.id} is stopping.`;
  };
  return html`<${Confirm} title="Stop process?" confirm="Stop process" danger act=${act} onClose=${onClose}>
    <p class="subject"><bdi class="mono">${process.id}</bdi> of <bdi class="mono">${fleet.name}</bdi></p>
    <p>
      It is asked to end, and is killed if it outlasts its grace time. It has ${count(process.rooms, "room")} and ${count(process.connections, "connection")}.
      Players are disconnected, and rooms are ${fate}, as after a crash.
    </p>
    <p class="quiet">This cannot be undone, and is recorded in the audit log.</p>
  <//>`;
}

/** @param {{fleet: Fleet, process: Process}} props */
function Facts({ fleet, process }) {
  const rooms = count(process.rooms, "room");
  const address = addressOf(process);
  const load = loadOf(process);
  return html`<dl class="facts">
    <${Fact} name="Status"><${ProcessStatus} process=${process} /><//>
    <${Fact} name="Runs">
      <a href=${fleetHref(fleet, { section: "deployments", version: process.version })}>Version ${process.version}</a> in ${process.region}${process.machine && html`, on <bdi class="mono">${process.machine}</bdi>`}
    <//>
    ${address && html`<${Fact} name=${`Address (${process.transport})`}><${Copyable} text=${address} what="address" /><//>`}
    <${Fact} name="Created">${dateTime(process.created_at)}<//>
    ${
      process.stopped_at
        ? html`<${Fact} name="Stopped">${dateTime(process.stopped_at)}<//>`
        : html`<${Fact} name="Holds">
            ${process.rooms > 0 ? html`<a href=${href("rooms", { fleet: fleet.name, instance: process.id })}>${rooms}</a>` : rooms}, ${count(process.connections, "connection")}
          <//>`
    }
    ${load && html`<${Fact} name="Uses">${load.cpu}, ${load.memory}<//>`}
  </dl>`;
}

/** The process with an id and its log, in a panel. @param {{fleet: Fleet, id: string, onClose: () => void}} props */
export function ProcessDetails({ fleet, id, onClose }) {
  const { data, error } = usePoll(id, async (signal) => call("GET", processPath(fleet, id), { signal }));
  const [isStopping, setStopping] = useState(false);
  /** @type {Process | undefined} */
  const process = data;
  const tools = html`<${CopyButton} text=${id} what="process id" />
    ${process && mayStop(process) && html`<button class="button small warning" onClick=${() => setStopping(true)}>Stop</button>`}`;
  return html`<${Drawer} title=${id} tools=${tools} onClose=${onClose}>
    <${Refusal} error=${error} />
    ${!process && !error && html`<${Loading} />`}
    ${process?.error && html`<${Notice} tone="warn"><p class="exact">${process.error}</p><//>`}
    ${process && html`<${Facts} fleet=${fleet} process=${process} /><${Log} route=${`${processPath(fleet, id)}/logs`} />`}
    ${process && isStopping && html`<${StopProcess} fleet=${fleet} process=${process} onClose=${() => setStopping(false)} />`}
  <//>`;
}
