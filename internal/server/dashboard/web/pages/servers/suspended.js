/** @import { Fleet, Room, RoomPage } from "../../core/types.js" */
/** @import { Column } from "./common.js" */
/** @import { SectionProps } from "./types.js" */

import { useState } from "preact/hooks";
import { call, path } from "../../core/api.js";
import { dateTime } from "../../core/format.js";
import { html } from "../../core/html.js";
import { usePoll } from "../../core/poll.js";
import { hrefWith, setParams } from "../../core/route.js";
import { may } from "../../core/session.js";
import { Icon } from "../../parts/icon.js";
import { Refusal } from "../../parts/notice.js";
import { Clipped, Empty, IdLink, Loading } from "../../parts/page.js";
import { PAGE_SIZE, Pager, usePages } from "../../parts/pager.js";
import { DeleteRoom, WakeRoom } from "../rooms/actions.js";
import { RoomDetails } from "../rooms/details.js";
import { suspensionOf } from "../rooms/signals.js";
import { timeInWords } from "./amount.js";
import { CountCell, Panel, Table } from "./common.js";

/** @type {Column[]} */
const COLUMNS = [["Room"], ["Region", "region"], ["Seats", "number"], ["Suspended"], ["Actions", "tools"]];

/** @param {{since: number, until?: number}} props */
const Suspension = ({ since, until }) =>
  html`<td class="wide quiet" data-label="Suspended">${dateTime(since)}<span class="under">${until ? `Expires ${dateTime(until)}` : "Never expires"}</span></td>`;

/** @param {{room: Room, fleet: Fleet, readAt: number, onWake: () => void, onDelete: () => void}} props */
const Row = ({ room, fleet, readAt, onWake, onDelete }) =>
  html`<tr>
    <th scope="row">
      <${IdLink} kind="name" href=${hrefWith({ room: room.id })} text=${room.name} />
      ${room.error && html`<span class="under"><${Clipped} text=${room.error} /></span>`}
    </th>
    <td data-label="Region"><${Clipped} text=${room.region} /></td>
    <${CountCell} label="Seats" value=${room.capacity} />
    <${Suspension} ...${suspensionOf(room, fleet, readAt)} />
    <td class="tools">
      ${may("rooms") && html`<button class="button small" aria-label=${`Wake room ${room.id}`} onClick=${onWake}>Wake</button>`}
      ${
        may("close") &&
        html`<button class="icon-button danger" aria-label=${`Delete room ${room.id}`} title="Delete room" onClick=${onDelete}><${Icon} name="trash" /></button>`
      }
    </td>
  </tr>`;

/** @param {SectionProps} props */
export function Suspended({ fleet, params }) {
  const { env, suspended_ttl_ms: ttl } = fleet;
  const pages = usePages("");
  const query = { fleet: fleet.name, status: "suspended", sort: "name", cursor: pages.cursor, limit: PAGE_SIZE };
  const { data, error, at } = usePoll(
    pages.cursor,
    /** @returns {Promise<RoomPage>} */
    (signal) => call("GET", path`/envs/${env}/rooms`, { query, signal }),
  );
  const [asking, ask] = useState(/** @type {{dialog: unknown, room: Room} | null} */ (null));
  const about = `They use no process, and are kept ${ttl > 0 ? `for ${timeInWords(ttl)}` : "until they are deleted"}.`;
  return html`<${Panel} title="Suspended rooms" about=${about}>
    <${Refusal} error=${error} />
    ${!data && !error && html`<${Loading} />`}
    ${
      data &&
      (data.total === 0
        ? html`<${Empty} icon="pause" title="No suspended rooms">
            <p>A hosted room is suspended when its process goes idle, or by <code>usher rooms suspend</code>. Asking for its connection wakes it.</p>
          <//>`
        : html`<${Table} name="suspended" caption="Suspended rooms" columns=${COLUMNS}>
              ${data.rooms.map(
                (room) =>
                  html`<${Row} key=${room.id} room=${room} fleet=${fleet} readAt=${at - data.age_ms} onWake=${() => ask({ dialog: WakeRoom, room })} onDelete=${() => ask({ dialog: DeleteRoom, room })} />`,
              )}
            <//>
            <${Pager} pages=${pages} shown=${data.rooms.length} total=${data.total} next=${data.next_cursor} />`)
    }
    ${params.room && html`<${RoomDetails} key=${params.room} env=${env} id=${params.room} onClose=${() => setParams({ room: "" })} />`}
    ${asking && html`<${asking.dialog} env=${env} room=${asking.room} onClose=${() => ask(null)} />`}
  <//>`;
}
