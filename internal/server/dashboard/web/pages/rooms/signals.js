// How each thing that is known of a room is shown. The list and the details show the same.
/** @import { Fleet, Heartbeat, Hosting, Placement, Room } from "../../core/types.js" */
/** @import { Tone } from "../../parts/badge.js" */
/** @import { IconName } from "../../parts/icon.js" */
import { countdown, number } from "../../core/format.js";
import { html } from "../../core/html.js";
import { useNow } from "../../core/poll.js";
import { Badge } from "../../parts/badge.js";
import { Icon } from "../../parts/icon.js";

/** @typedef {{label: string, tone: Tone, icon: IconName}} Look */

/** @type {Record<Placement, Look>} */
export const PLACEMENTS = {
  open: { label: "Open", tone: "good", icon: "open" },
  full: { label: "Full", tone: "info", icon: "full" },
  draining: { label: "Draining", tone: "warn", icon: "clock" },
  self_closed: { label: "Self-closed", tone: "plain", icon: "lock" },
  session_closing: { label: "Session closing", tone: "bad", icon: "closing" },
};

/** @type {Record<Heartbeat, Look>} */
export const HEARTBEATS = {
  fresh: { label: "Fresh", tone: "good", icon: "pulse" },
  stale: { label: "Stale", tone: "bad", icon: "flat" },
};

/** @type {Record<Hosting, {label: string, about: string}>} */
export const HOSTINGS = {
  managed: { label: "Managed", about: "usher started its server in a container" },
  pooled: { label: "Pooled", about: "usher started its server as a process on a pool machine" },
  external: { label: "External", about: "Its server was started outside usher" },
};

export const MISMATCH = "usher and the server disagree on the roster";

/** A later usher may have states that this page does not know. @param {{look?: Look, raw: string}} props */
const State = ({ look, raw }) =>
  html`<${Badge} tone=${look?.tone ?? "plain"} icon=${look?.icon}>${look?.label ?? raw}<//>`;

/** @param {{room: Room}} props */
export const PlacementBadge = ({ room }) => html`<${State} look=${PLACEMENTS[room.placement]} raw=${room.placement} />`;

/** @param {{room: Room}} props */
export const HeartbeatBadge = ({ room }) => html`<${State} look=${HEARTBEATS[room.heartbeat]} raw=${room.heartbeat} />`;

/** @param {{room: Room}} props */
export const Tags = ({ room }) =>
  html`<span class="tags">
    <span class=${`tag ${room.hosting}`} title=${HOSTINGS[room.hosting]?.about}>${HOSTINGS[room.hosting]?.label ?? room.hosting}</span>
    ${room.status === "starting" && html`<span class="tag">Starting</span>`}
    ${room.private && html`<span class="tag" title="Reserved only by its name">Private</span>`}
    ${room.roster_mismatch && html`<span class="tag mismatch" title=${MISMATCH}><${Icon} name="warning" />Roster mismatch</span>`}
  </span>`;

/** @param {{room: Room}} props */
export function Seats({ room }) {
  /** @param {number} seats */
  const width = (seats) => ({ width: `${(100 * seats) / Math.max(1, room.capacity, room.players + room.held)}%` });
  return html`<span class="seats">
    <span class="figures">
      <span><strong>${number(room.players)}</strong><span class="quiet"> / ${number(room.capacity)}</span></span>
      ${room.held > 0 && html`<span class="held">+${number(room.held)} held</span>`}
      ${room.over > 0 && html`<span class="over">${number(room.over)} over</span>`}
    </span>
    <span class="bar" aria-hidden="true">
      <span class="taken" style=${width(room.players - room.over)}></span>
      <span class="past" style=${width(room.over)}></span>
      <span class="waiting" style=${width(room.held)}></span>
    </span>
  </span>`;
}

/** @param {{endsAt: number, readAt: number}} props */
const Ticking = ({ endsAt, readAt }) =>
  html`<span class="countdown">closes in ${countdown(endsAt - Math.max(useNow(), readAt))}</span>`;

/** readAt is when the room was as it says. @param {{room: Room, readAt: number}} props */
export function Countdown({ room, readAt }) {
  const left = room.drain?.closes_in_ms;
  return typeof left === "number" ? html`<${Ticking} endsAt=${readAt + left} readAt=${readAt} />` : null;
}

/**
 * Returns when a room was suspended, and when it expires, if ever.
 * @param {Room} room
 * @param {Fleet} fleet
 * @param {number} readAt
 */
export function suspensionOf(room, { suspended_ttl_ms: kept }, readAt) {
  const since = readAt - room.beat_age_ms;
  return { since, until: kept > 0 ? since + kept : undefined };
}
