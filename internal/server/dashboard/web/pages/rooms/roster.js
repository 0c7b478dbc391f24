/** @import { Room } from "../../core/types.js" */
import { useState } from "preact/hooks";
import { count, number } from "../../core/format.js";
import { html } from "../../core/html.js";
import { href } from "../../core/route.js";
import { may } from "../../core/session.js";
import { Notice } from "../../parts/notice.js";
import { IdLink } from "../../parts/page.js";
import { RemovedBadge, SeatBadge } from "../players/seats.js";
import { KickPlayer, RemovePlayer, UndoRemoval } from "./actions.js";
import { MISMATCH } from "./signals.js";

const AT_FIRST = 100;

/** @typedef {{player: string, seat: string, team?: string}} Entry Its seat may also be "removed". */

/** @param {{room: Room, entry: Entry, ask: (dialog: unknown) => void}} props */
function Row({ room, entry: { player, seat, team }, ask }) {
  /** @type {(label: string, dialog: unknown) => unknown} */
  const button = (label, dialog) =>
    html`<button class="button small" aria-label=${`${label}: ${player}`} onClick=${() => ask(dialog)}>${label}</button>`;
  return html`<tr>
    <th scope="row"><${IdLink} href=${href("players", { player })} text=${player} /></th>
    <td>
      ${seat === "removed" ? html`<${RemovedBadge} />` : html`<${SeatBadge} seat=${seat} />`}
      ${team && html`<span class="under">Team ${team}</span>`}
      ${room.still_listed?.includes(player) && html`<span class="under">Still inside</span>`}
    </td>
    ${
      may("moderate") &&
      html`<td class="tools">
        ${seat !== "removed" && seat !== "held" && room.takes_commands && button("Kick", KickPlayer)}
        ${seat === "removed" ? button("Undo removal", UndoRemoval) : button("Remove from room", RemovePlayer)}
      </td>`
    }
  </tr>`;
}

/** @param {{room: Room}} props */
const Mismatch = ({ room: { still_listed: inside, roster_mismatch } }) =>
  inside
    ? html`<${Notice} tone="warn">
        The server still reports ${count(inside.length, "removed player")} inside, and is told to disconnect them: <bdi>${inside.slice(0, 10).join(", ")}</bdi>
      <//>`
    : roster_mismatch && html`<${Notice} tone="warn">${MISMATCH}. Its commands to the server should mend that.<//>`;

/** @param {{env: string, room: Room}} props */
export function Roster({ env, room }) {
  const [asking, ask] = useState(/** @type {{dialog: unknown, player: string} | null} */ (null));
  const [most, setMost] = useState(AT_FIRST);
  const { roster = [], holds = [], removed = [], removed_count = 0, still_listed = [] } = room;
  const gone = [...new Set([...still_listed, ...removed])];
  /** @type {Entry[]} */
  const all = [
    ...roster,
    ...holds.map((hold) => ({ ...hold, seat: "held" })),
    ...gone.map((player) => ({ player, seat: "removed" })),
  ];
  const unnamed =
    room.players - still_listed.length - roster.filter(({ team = "" }) => !room.teams?.[team]?.spectators).length;
  return html`<section>
    <h3>Players</h3>
    <${Mismatch} room=${room} />
    ${
      all.length > 0 &&
      html`<table class="roster">
        <thead>
          <tr>
            <th scope="col">Player</th>
            <th scope="col" class="seat">Seat</th>
            ${may("moderate") && html`<th scope="col" class="tools"><span class="unseen">Actions</span></th>`}
          </tr>
        </thead>
        <tbody>
          ${all
            .slice(0, most)
            .map(
              (entry) =>
                html`<${Row} key=${entry.player} room=${room} entry=${entry} ask=${(/** @type {unknown} */ dialog) => ask({ dialog, player: entry.player })} />`,
            )}
        </tbody>
      </table>`
    }
    ${all.length > most && html`<button class="button small" onClick=${() => setMost(Infinity)}>Show all ${number(all.length)}</button>`}
    ${removed_count > gone.length && html`<p class="quiet">${number(removed_count - gone.length)} more were removed. Find one under Players.</p>`}
    ${unnamed > 0 && html`<p class="quiet">The server counts ${count(unnamed, "player")} who ${unnamed === 1 ? "is" : "are"} not on the roster.</p>`}
    ${room.players + all.length === 0 && html`<p class="quiet">Nobody is on the roster.</p>`}
    ${
      !room.takes_commands &&
      room.status === "active" &&
      html`<p class="quiet">This server does not report its players, so a reserved seat counts as admitted.</p>`
    }
    ${asking && html`<${asking.dialog} env=${env} room=${room} player=${asking.player} onClose=${() => ask(null)} />`}
  </section>`;
}
