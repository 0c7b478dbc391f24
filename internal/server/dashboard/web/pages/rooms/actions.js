/** @import { Room } from "../../core/types.js" */

import { useState } from "preact/hooks";
import { ApiError, call, change, path } from "../../core/api.js";
import { count } from "../../core/format.js";
import { html } from "../../core/html.js";
import { usePoll } from "../../core/poll.js";
import { may } from "../../core/session.js";
import { Confirm } from "../../parts/dialog.js";
import { Notice } from "../../parts/notice.js";

/**
 * @param {string} env
 * @param {{fleet: string, name: string}} room
 */
export const roomPath = (env, { fleet, name }) => path`/envs/${env}/fleets/${fleet}/rooms/${name}`;

/**
 * @param {Room} a
 * @param {Room} b
 */
const isSameMatch = (a, b) => a.created_at === b.created_at && a.session === b.session;

/**
 * Refuses to act when a later match has taken the name of the room that the user chose.
 * @param {string} env
 * @param {Room} room
 */
export async function requireSameMatch(env, room) {
  if (!isSameMatch(room, await call("GET", roomPath(env, room)))) {
    throw new Error("Nothing was done: another match has taken this room's name since you chose it.");
  }
}

/** @param {{room: Room}} props */
function WhatDeletingDoes({ room }) {
  if (room.status === "suspended") {
    return html`<p>The room is destroyed with its config, and can no longer be woken.</p>`;
  }
  const inside = room.players > 0 ? `It has ${count(room.players, "player")} inside.` : "It counts nobody inside.";
  if (!room.takes_commands) {
    return html`<p>${inside} The room is destroyed at once, and its place in its process is freed.</p>
      <${Notice} tone="warn">
        Its server takes no commands, so usher cannot ask it to end the match or to disconnect anyone.
        A process that runs one room at a time is stopped. In any other, players stay connected.
      <//>`;
  }
  return room.heartbeat === "stale"
    ? html`<p>${inside} Its server has gone silent, so the room is removed at once, and its held seats are void.</p>`
    : html`<p>
        ${inside} Its held seats are void, it takes no new players, and its server is told to end the match.
        It shows as Session closing until the server confirms or goes silent.
      </p>`;
}

/**
 * Says what became of a room that was just deleted.
 * @param {string} env
 * @param {Room} room
 */
async function fateOf(env, room) {
  try {
    /** @type {Room} */
    const now = await call("GET", roomPath(env, room));
    if (isSameMatch(room, now) && now.status !== "destroyed")
      return `Room ${room.id} is closing. It goes when its server confirms.`;
  } catch (error) {
    if (!(error instanceof ApiError && error.code === "room_not_found")) return `Room ${room.id} is told to close.`;
  }
  return `Room ${room.id} was deleted.`;
}

/** @param {Room} room */
export const mayForceOut = (room) =>
  may("admin") && room.placement === "session_closing" && room.status !== "destroyed";

/** For a room that is closing already, an admin's deletion forces it out. @param {{env: string, room: Room, onClose: () => void}} props */
export function DeleteRoom({ env, room, onClose }) {
  /** @type {Room | undefined} */
  const polled = usePoll(room.id, async (signal) => call("GET", roomPath(env, room), { signal })).data;
  const now = polled && isSameMatch(room, polled) ? polled : room;
  const force = mayForceOut(room);
  const act = async () => {
    await requireSameMatch(env, room);
    await call("DELETE", roomPath(env, room), { query: force ? { force } : {} });
    return fateOf(env, room);
  };
  const action = force ? "Force room out" : "Delete room";
  return html`<${Confirm} title=${`${action}?`} confirm=${action} danger act=${act} onClose=${onClose}>
    <p class="subject"><bdi class="mono">${room.id}</bdi> in <strong>${env}</strong></p>
    ${
      force
        ? html`<p>Its server has not confirmed the end, and reports ${count(now.players, "player")} inside. usher removes the room now. An external server may play on.</p>`
        : html`<${WhatDeletingDoes} room=${now} />`
    }
    <p class="quiet">This cannot be undone, and is recorded in the audit log.</p>
  <//>`;
}

/** @param {{env: string, room: Room, onClose: () => void}} props */
export function SuspendRoom({ env, room, onClose }) {
  const act = async () => {
    await requireSameMatch(env, room);
    await call("POST", `${roomPath(env, room)}/suspend`);
    return `Room ${room.id} is being suspended.`;
  };
  return html`<${Confirm} title="Suspend room?" confirm="Suspend room" danger=${room.players > 0} act=${act} onClose=${onClose}>
    <p class="subject"><bdi class="mono">${room.id}</bdi> in <strong>${env}</strong></p>
    <p>It has ${count(room.players, "player")} inside, and its match ends. It leaves its process, keeps its config, and can be woken later.</p>
    <p class="quiet">This is recorded in the audit log.</p>
  <//>`;
}

/** @param {{env: string, room: {fleet: string, name: string}, player: string, onClose: () => void}} props */
export function UndoRemoval({ env, room, player, onClose }) {
  const id = `${room.fleet}/${room.name}`;
  const act = async () => {
    const reply = await call("DELETE", roomPath(env, room) + path`/removals/${player}`);
    return reply?.undone === false
      ? `Nothing was undone: ${player} is not removed from ${id}.`
      : `${player} may take a seat in ${id} again.`;
  };
  return html`<${Confirm} title="Undo removal?" confirm="Undo removal" act=${act} onClose=${onClose}>
    <p class="subject"><bdi class="mono exact">${player}</bdi> in <bdi class="mono">${id}</bdi></p>
    <p>The player may reserve a seat in this room again.</p>
    <p class="quiet">This is recorded in the audit log.</p>
  <//>`;
}

/** @param {{env: string, room: Room, player: string, onClose: () => void}} props */
export function RemovePlayer({ env, room, player, onClose }) {
  const [chosen] = useState(room);
  const act = async () => {
    await requireSameMatch(env, chosen);
    await call("DELETE", roomPath(env, room) + path`/players/${player}`);
    return `${player} was removed from ${room.id}.`;
  };
  return html`<${Confirm} title="Remove from room?" confirm="Remove player" danger act=${act} onClose=${onClose}>
    <p class="subject"><bdi class="mono exact">${player}</bdi> in <bdi class="mono">${room.id}</bdi></p>
    <p>
      The player is taken off the roster, and gets no seat in this room for as long as it lives.
      ${room.takes_commands && " Its server is told to disconnect them, and their seat is free once it has."}
      ${room.heartbeat === "stale" && " The server is silent now, and hears of this only if it beats again."}
    </p>
    ${
      !room.takes_commands &&
      html`<${Notice} tone="warn">Its server takes no commands, so usher cannot disconnect the player. They stay in the match until they leave.<//>`
    }
    <p class="quiet">This can be undone, and is recorded in the audit log.</p>
  <//>`;
}

/** @param {{env: string, room: Room, player: string, onClose: () => void}} props */
export function KickPlayer({ env, room, player, onClose }) {
  const [chosen] = useState(room);
  const act = async () => {
    await requireSameMatch(env, chosen);
    await call("POST", roomPath(env, room) + path`/players/${player}/kick`);
    return `The server of ${room.id} is told to disconnect ${player}.`;
  };
  return html`<${Confirm} title="Kick this player?" confirm="Kick player" danger act=${act} onClose=${onClose}>
    <p class="subject"><bdi class="mono exact">${player}</bdi> in <bdi class="mono">${room.id}</bdi></p>
    <p>The server is told to disconnect the player, who may get a new seat and come back.</p>
    <p class="quiet">This is recorded in the audit log.</p>
  <//>`;
}

/** @param {{env: string, room: Room, onClose: () => void}} props */
export function WakeRoom({ env, room, onClose }) {
  const act = async () => {
    await change("GET", `${roomPath(env, room)}/connection`, {});
    return `Room ${room.id} is waking.`;
  };
  return html`<${Confirm} title="Wake room?" confirm="Wake room" act=${act} onClose=${onClose}>
    <p class="subject"><bdi class="mono">${room.id}</bdi> in <strong>${env}</strong></p>
    <p>It is placed in a process in ${room.region} again, with its config, and shows in Game Rooms.</p>
  <//>`;
}
