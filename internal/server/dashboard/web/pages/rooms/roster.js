/** @import { Room } from "../../core/types.js" */
import { useState } from "preact/hooks";
import { count, number } from "../../core/format.js";
import { html } from "../../core/html.js";
import { href } from "../../core/route.js";
import { may } from "../../core/session.js";
import { Badge } from "../../parts/badge.js";
import { Notice } from "../../parts/notice.js";
import { KickPlayer, RemovePlayer } from "./actions.js";
import { MISMATCH } from "./signals.js";

const AT_FIRST = 100;

/** @param {{env: string, room: Room}} props */
export function Roster({ env, room }) {
  const [removing, setRemoving] = useState("");
  const [kicking, setKicking] = useState("");
  const [most, setMost] = useState(AT_FIRST);
  const roster = room.roster ?? [];
  const unnamed = room.players - roster.filter(({ team = "" }) => !room.teams?.[team]?.spectators).length;
  return html`<section>
    <h3>Players</h3>
    ${room.roster_mismatch && html`<${Notice} tone="warn">${MISMATCH}. Its commands to the server should mend that.<//>`}
    ${
      roster.length > 0 &&
      html`<table class="roster">
        <thead>
          <tr>
            <th scope="col">Player</th>
            <th scope="col" class="seat">Seat</th>
            ${may("admin") && html`<th scope="col" class="tools"><span class="unseen">Actions</span></th>`}
          </tr>
        </thead>
        <tbody>
          ${roster.slice(0, most).map(
            ({ player, seat, team }) => html`<tr key=${player}>
              <th scope="row"><a class="clip" href=${href("players", { player })} title=${player}><bdi>${player}</bdi></a></th>
              <td>
                ${seat === "connected" ? html`<${Badge} tone="good" icon="open">Connected<//>` : html`<${Badge} tone="info" icon="clock">Admitted<//>`}
                ${team && html`<span class="under">Team ${team}</span>`}
              </td>
              ${
                may("admin") &&
                html`<td class="tools">
                  ${room.takes_commands && html`<button class="button small" aria-label=${`Kick: ${player}`} onClick=${() => setKicking(player)}>Kick</button>`}
                  <button class="button small" aria-label=${`Remove from room: ${player}`} onClick=${() => setRemoving(player)}>Remove from room</button>
                </td>`
              }
            </tr>`,
          )}
        </tbody>
      </table>`
    }
    ${roster.length > most && html`<button class="button small" onClick=${() => setMost(Infinity)}>Show all ${number(roster.length)}</button>`}
    ${unnamed > 0 && html`<p class="quiet">The server counts ${count(unnamed, "player")} who ${unnamed === 1 ? "is" : "are"} not on the roster.</p>`}
    ${room.players + roster.length === 0 && html`<p class="quiet">Nobody is on the roster.</p>`}
    ${
      !room.takes_commands &&
      room.status === "active" &&
      html`<p class="quiet">This server does not report its players, so a reserved seat counts as admitted.</p>`
    }
    ${kicking && html`<${KickPlayer} env=${env} room=${room} player=${kicking} onClose=${() => setKicking("")} />`}
    ${removing && html`<${RemovePlayer} env=${env} room=${room} player=${removing} onClose=${() => setRemoving("")} />`}
  </section>`;
}
