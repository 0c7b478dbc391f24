/** @import { Room } from "../../core/types.js" */
/** @import { Player, Seat } from "./seats.js" */
import { useState } from "preact/hooks";
import { call, messageOf, path } from "../../core/api.js";
import { html } from "../../core/html.js";
import { refresh, usePoll } from "../../core/poll.js";
import { may } from "../../core/session.js";
import { CopyButton } from "../../parts/copy.js";
import { Confirm, Drawer } from "../../parts/dialog.js";
import { Notice, Refusal } from "../../parts/notice.js";
import { Loading } from "../../parts/page.js";
import { RemovePlayer, roomPath, UndoRemoval } from "../rooms/actions.js";
import { RemovedBadge, RoomLink, SEATS, SeatBadge } from "./seats.js";

/** @param {string} id fleet/name */
function partsOf(id) {
  const [fleet = "", name = ""] = id.split("/");
  return { fleet, name };
}

/** @type {(env: string, id: string) => string} */
const pathOfRoom = (env, id) => roomPath(env, partsOf(id));

const MOST_ROOMS_READ = 16;

/**
 * Reads a player, with the rooms whose servers still report them though they were removed.
 * @param {string} env
 * @param {string} player
 * @param {AbortSignal} signal
 */
async function readPlayer(env, player, signal) {
  /** @type {Player} */
  const found = await call("GET", path`/envs/${env}/players/${player}`, { signal });
  /** @type {(Room | null)[]} */
  const rooms = await Promise.all(
    found.removed_from
      .slice(0, MOST_ROOMS_READ)
      .map((id) => call("GET", pathOfRoom(env, id), { signal }).catch(() => null)),
  );
  return { ...found, inside: rooms.flatMap((room) => (room?.still_listed?.includes(player) ? room.id : [])) };
}

/** @param {{env: string, player: string, seat: Seat, onClose: () => void}} props */
function FreeSeat({ env, player, seat: { room, seat }, onClose }) {
  const act = async () => {
    await call("DELETE", pathOfRoom(env, room) + path`/seats/${player}`);
    return `The seat of ${player} in ${room} was freed.`;
  };
  return html`<${Confirm} title="Free this seat?" confirm="Free seat" act=${act} onClose=${onClose}>
    <p class="subject"><bdi class="mono exact">${player}</bdi> in <bdi class="mono">${room}</bdi></p>
    <p>The ${seat} seat is free for another player at once. This player is not banned, and can reserve again.</p>
    <p class="quiet">Nobody is disconnected: a player whom the server reports inside keeps their seat.</p>
  <//>`;
}

/** @param {{seats: Seat[], onFree: (seat: Seat) => void, onRemove: (room: string) => void}} props */
const SeatTable = ({ seats, onFree, onRemove }) =>
  html`<table class="player-seats stacks">
    <caption class="unseen">Seats</caption>
    <thead>
      <tr>
        <th scope="col">Seat · Room</th>
        ${may("close") && html`<th scope="col" class="tools"><span class="unseen">Actions</span></th>`}
      </tr>
    </thead>
    <tbody>
      ${seats.map(
        ({ room, seat }) => html`<tr key=${room}>
          <th scope="row">
            <span class="line"><${SeatBadge} seat=${seat} /><${RoomLink} id=${room} /></span>
            <span class="under">${SEATS[seat]?.about}</span>
          </th>
          ${
            may("close") &&
            html`<td class="tools">
              ${
                seat !== "connected" &&
                may("rooms") &&
                html`<button class="button small" aria-label=${`Free seat in ${room}`} onClick=${() => onFree({ room, seat })}>Free seat</button>`
              }
              ${
                may("moderate") &&
                html`<button class="button small warning" aria-label=${`Remove from room ${room}`} onClick=${() => onRemove(room)}>Remove from room</button>`
              }
            </td>`
          }
        </tr>`,
      )}
    </tbody>
  </table>`;

/** @param {{rooms: string[], onUndo: (room: string) => void}} props */
const Removals = ({ rooms, onUndo }) =>
  rooms.length === 0
    ? html`<p class="quiet">No room has removed this player.</p>`
    : html`<ul class="places">
          ${rooms.map(
            (id) => html`<li key=${id} class="line"><${RemovedBadge} /><${RoomLink} id=${id} />
            ${may("moderate") && html`<button class="button small last" aria-label=${`Undo removal from ${id}`} onClick=${() => onUndo(id)}>Undo removal</button>`}
          </li>`,
          )}
        </ul>
        <p class="quiet">A room that has removed a player gives them no seat for as long as it lives.</p>`;

/** Where a player is now, in a panel. @param {{env: string, player: string, onClose: () => void}} props */
export function PlayerDetails({ env, player, onClose }) {
  const { data, error } = usePoll(player, async (signal) => readPlayer(env, player, signal));
  const [undoing, setUndoing] = useState("");
  const [freeing, setFreeing] = useState(/** @type {Seat | null} */ (null));
  const [removing, setRemoving] = useState(/** @type {{room?: Room, problem?: string}} */ ({}));

  /** What a removal does depends on the room's server, so the room is read first. @param {string} id */
  async function askToRemove(id) {
    try {
      setRemoving({ room: await call("GET", pathOfRoom(env, id)) });
    } catch (cause) {
      setRemoving({ problem: `Could not remove the player from ${id}: ${messageOf(cause)}` });
      refresh();
    }
  }
  return html`<${Drawer} title=${player} tools=${html`<${CopyButton} text=${player} what="player id" />`} onClose=${onClose}>
    <${Refusal} error=${error} />
    ${removing.problem && html`<${Notice} tone="bad">${removing.problem}<//>`}
    ${!data && !error && html`<${Loading} />`}
    ${
      data &&
      html`<section class="opening">
          <h3>Seats</h3>
          ${data.inside.map((id) => html`<${Notice} key=${id} tone="warn">They were removed from ${id}, but its server still reports them inside. It is told to disconnect them.<//>`)}
          ${
            data.seats.length > 0
              ? html`<${SeatTable} seats=${data.seats} onFree=${setFreeing} onRemove=${askToRemove} />`
              : data.inside.length === 0 &&
                html`<p class="quiet">This player has no seat in <strong>${env}</strong>. If you expected one, check the environment and the id's letter case.</p>`
          }
        </section>
        <section>
          <h3>Removed from</h3>
          <${Removals} rooms=${data.removed_from} onUndo=${setUndoing} />
        </section>`
    }
    ${undoing && html`<${UndoRemoval} env=${env} room=${partsOf(undoing)} player=${player} onClose=${() => setUndoing("")} />`}
    ${freeing && html`<${FreeSeat} env=${env} player=${player} seat=${freeing} onClose=${() => setFreeing(null)} />`}
    ${removing.room && html`<${RemovePlayer} env=${env} room=${removing.room} player=${player} onClose=${() => setRemoving({})} />`}
  <//>`;
}
