/** @import { ComponentChildren } from "preact" */
/** @import { Player } from "./seats.js" */
import { number } from "../../core/format.js";
import { classes, html } from "../../core/html.js";
import { hrefWith, setParams } from "../../core/route.js";
import { Icon } from "../../parts/icon.js";
import { IdLink, None } from "../../parts/page.js";
import { onRowClick } from "../../parts/row.js";
import { RemovedBadge, RoomLink, SeatBadge } from "./seats.js";

const MOST_IN_A_CELL = 3;

/** A player's first few rooms. The details have them all. @param {{player: string, rooms: [string, ComponentChildren][]}} props */
function Rooms({ player, rooms }) {
  if (rooms.length === 0) return html`<${None} />`;
  const more = rooms.length - MOST_IN_A_CELL;
  return html`<ul class="places">
    ${rooms.slice(0, MOST_IN_A_CELL).map(([id, badge]) => html`<li key=${id} class="line">${badge}<${RoomLink} id=${id} /></li>`)}
    ${more > 0 && html`<li><a class="under" href=${hrefWith({ player })}>and ${number(more)} more</a></li>`}
  </ul>`;
}

/** @param {{entry: Player, isOpen: boolean}} props */
function Row({ entry: { player, seats, removed_from }, isOpen }) {
  const open = () => setParams({ player });
  return html`<tr class=${classes("opens", isOpen && "chosen")} onClick=${onRowClick(open)}>
    <th scope="row"><${IdLink} kind="name" href=${hrefWith({ player })} text=${player} /></th>
    <td class=${classes("wide", seats.length === 0 && "vacant")}>
      <${Rooms} player=${player} rooms=${seats.map(({ room, seat }) => [room, html`<${SeatBadge} seat=${seat} />`])} />
    </td>
    <td class=${classes("wide", removed_from.length === 0 && "vacant")}>
      <${Rooms} player=${player} rooms=${removed_from.map((room) => [room, html`<${RemovedBadge} />`])} />
    </td>
    <td class="tools">
      <button class="icon-button" aria-label=${`Details of ${player}`} title="Details" onClick=${open}><${Icon} name="details" /></button>
    </td>
  </tr>`;
}

/** @param {{players: Player[], chosen?: string}} props */
export const PlayerTable = ({ players, chosen }) =>
  html`<table class="player-list stacks">
    <caption class="unseen">Players</caption>
    <thead>
      <tr>
        <th scope="col" class="who">Player</th>
        <th scope="col">Seats</th>
        <th scope="col">Removed from</th>
        <th scope="col" class="tools"><span class="unseen">Actions</span></th>
      </tr>
    </thead>
    <tbody>
      ${players.map((entry) => html`<${Row} key=${entry.player} entry=${entry} isOpen=${entry.player === chosen} />`)}
    </tbody>
  </table>`;
