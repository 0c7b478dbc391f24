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
import { RemovePlayer, roomPath } from "../rooms/actions.js";
import { RemovedBadge, RoomLink, SEATS, SeatBadge } from "./seats.js";

/**
 * @param {string} env
 * @param {string} id fleet/name
 */
function pathOfRoom(env, id) {
  const [fleet = "", name = ""] = id.split("/");
  return roomPath(env, { fleet, name });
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
        ${may("rooms") && html`<th scope="col" class="tools"><span class="unseen">Actions</span></th>`}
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
            may("rooms") &&
            html`<td class="tools">
              ${
                seat !== "connected" &&
                html`<button class="button small" aria-label=${`Free seat in ${room}`} onClick=${() => onFree({ room, seat })}>Free seat</button>`
              }
              ${
                may("admin") &&
                html`<button class="button small warning" aria-label=${`Remove from room ${room}`} onClick=${() => onRemove(room)}>Remove from room</button>`
              }
            </td>`
          }
        </tr>`,
      )}
    </tbody>
  </table>`;

/** @param {{rooms: string[]}} props */
const Removals = ({ rooms }) =>
  rooms.length === 0
    ? html`<p class="quiet">No room has removed this player.</p>`
    : html`<ul class="places">
          ${rooms.map((id) => html`<li key=${id} class="line"><${RemovedBadge} /><${RoomLink} id=${id} /></li>`)}
        </ul>
        <p class="quiet">A room that has removed a player gives them no seat for as long as it lives.</p>`;

/** Where a player is now, in a panel. @param {{env: string, player: string, onClose: () => void}} props */
export function PlayerDetails({ env, player, onClose }) {
  const { data, error } = usePoll(
    player,
    /** @returns {Promise<Player>} */
    async (signal) => call("GET", path`/envs/${env}/players/${player}`, { signal }),
  );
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
          ${
            data.seats.length > 0
              ? html`<${SeatTable} seats=${data.seats} onFree=${setFreeing} onRemove=${askToRemove} />`
              : html`<p class="quiet">This player has no seat in <strong>${env}</strong>. If you expected one, check the environment and the id's letter case.</p>`
          }
        </section>
        <section>
          <h3>Removed from</h3>
          <${Removals} rooms=${data.removed_from} />
        </section>`
    }
    ${freeing && html`<${FreeSeat} env=${env} player=${player} seat=${freeing} onClose=${() => setFreeing(null)} />`}
    ${removing.room && html`<${RemovePlayer} env=${env} room=${removing.room} player=${player} onClose=${() => setRemoving({})} />`}
  <//>`;
}
