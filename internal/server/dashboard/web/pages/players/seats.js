// How a player's place in a room is shown. The list and the details show the same.
/** @import { Look } from "../rooms/signals.js" */

import { html } from "../../core/html.js";
import { href } from "../../core/route.js";
import { Badge } from "../../parts/badge.js";
import { IdLink } from "../../parts/page.js";

/** @typedef {{room: string, seat: string}} Seat */
/** @typedef {{player: string, seats: Seat[], removed_from: string[]}} Player */

/** @type {Record<string, Look & {about: string}>} */
export const SEATS = {
  connected: { label: "Connected", tone: "good", icon: "open", about: "The room's server reports them inside." },
  admitted: { label: "Admitted", tone: "info", icon: "clock", about: "Let in, and not yet reported by the server." },
  held: { label: "Held", tone: "warn", icon: "pause", about: "Kept for them until they arrive or the hold ends." },
};

/** @param {{seat: string}} props */
export const SeatBadge = ({ seat }) =>
  html`<${Badge} tone=${SEATS[seat]?.tone ?? "plain"} icon=${SEATS[seat]?.icon}>${SEATS[seat]?.label ?? seat}<//>`;

export const RemovedBadge = () => html`<${Badge} tone="bad" icon="closing">Removed<//>`;

/** @param {{id: string}} props */
export const RoomLink = ({ id }) => html`<${IdLink} href=${href("rooms", { room: id })} text=${id} />`;
