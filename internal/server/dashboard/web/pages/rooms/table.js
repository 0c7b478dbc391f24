/** @import { Room } from "../../core/types.js" */
/** @import { FilterName } from "./filters.js" */
import { useMemo, useRef } from "preact/hooks";
import { duration } from "../../core/format.js";
import { classes, html } from "../../core/html.js";
import { href, setParams } from "../../core/route.js";
import { may } from "../../core/session.js";
import { Icon } from "../../parts/icon.js";
import { Ago, Clipped, IdLink } from "../../parts/page.js";
import { onRowClick } from "../../parts/row.js";
import { FilterMenu } from "./filters.js";
import { Countdown, HeartbeatBadge, PlacementBadge, Seats, Tags } from "./signals.js";

/** Each has the words of its heading, with what a click on them sorts by. @type {{name: string, words: [string, string?][], filters: FilterName[]}[]} */
const COLUMNS = [
  { name: "room", words: [["Room", "name"]], filters: ["hosting"] },
  {
    name: "server",
    words: [
      ["Game server", "fleet"],
      ["Region", "region"],
    ],
    filters: ["fleet", "region"],
  },
  { name: "players", words: [["Players", "players"]], filters: ["min_free"] },
  { name: "state", words: [["State", "placement"], ["Studio"]], filters: ["placement", "studio_state"] },
  { name: "heartbeat", words: [["Heartbeat", "heartbeat"]], filters: ["heartbeat"] },
  { name: "created", words: [["Created", "created"]], filters: [] },
  { name: "instance", words: [["Instance", "instance"]], filters: ["instance"] },
];

const MOST_SUGGESTIONS = 20;

/** @param {string} sort */
const firstOrder = (sort) => (sort === "players" ? "desc" : "asc");

/** @param {{params: Record<string, string>, suggestions: Partial<Record<FilterName, string[]>>}} props */
function Head({ params, suggestions }) {
  const sort = params.sort || "players";
  const isDown = (params.order || firstOrder(sort)) === "desc";
  /** @param {string} by */
  const sortBy = (by) => setParams({ sort: by, order: by !== sort ? firstOrder(by) : isDown ? "asc" : "desc" });
  return html`<tr>
    ${COLUMNS.map(({ name, words, filters }) => {
      const order = words.some(([, by]) => by === sort) ? (isDown ? "descending" : "ascending") : undefined;
      return html`<th key=${name} scope="col" class=${name} aria-sort=${order}>
        <div class="heading">
          ${words.map(
            ([word, by], i) =>
              html`${i > 0 && " · "}${
                by
                  ? html`<button class=${classes("sort", by === sort && "set")} onClick=${() => sortBy(by)}>
                    ${word}${by === sort && html`<${Icon} name=${isDown ? "down" : "up"} />`}
                  </button>`
                  : word
              }`,
          )}
          ${
            filters.length > 0 &&
            html`<${FilterMenu} column=${words.map(([word]) => word).join(" or ")} names=${filters} params=${params} suggestions=${suggestions} />`
          }
        </div>
      </th>`;
    })}
    <th scope="col" class="tools"><span class="unseen">Actions</span></th>
  </tr>`;
}

/** @param {{room: Room, readAt: number, isOpen: boolean, onDelete: (room: Room) => void}} props */
function Row({ room, readAt, isOpen, onDelete }) {
  // Each key typed into the search renders the page, before any room has changed.
  return useMemo(() => rowOf({ room, readAt, isOpen, onDelete }), [room, readAt, isOpen, onDelete]);
}

/** @param {{room: Room, readAt: number, isOpen: boolean, onDelete: (room: Room) => void}} props */
function rowOf({ room, readAt, isOpen, onDelete }) {
  const open = () => setParams({ room: room.id });
  /** The link is for a new tab. Here the search and the filters stay. @param {MouseEvent} event */
  const follow = (event) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    open();
  };
  return html`<tr class=${classes("opens", isOpen && "chosen")} onClick=${onRowClick(open)}>
    <th scope="row" class="room">
      <${IdLink} kind="name" href=${href("rooms", { room: room.id })} onClick=${follow} text=${room.name} />
      <${Tags} room=${room} />
    </th>
    <td class="server"><${Clipped} text=${room.fleet} /><span class="under"><${Clipped} text=${room.region} /></span></td>
    <td class="players"><${Seats} room=${room} /></td>
    <td class="state">
      <span class="line">
        <${PlacementBadge} room=${room} />
        ${room.studio_state && html`<span class="clip studio" title=${room.studio_state}>(<bdi>${room.studio_state}</bdi>)</span>`}
      </span>
      <${Countdown} room=${room} readAt=${readAt} />
    </td>
    <td class="heartbeat">
      <span class="line"><${HeartbeatBadge} room=${room} /><span class="quiet">${duration(room.beat_age_ms, 1)} ago</span></span>
    </td>
    <td class="created"><${Ago} at=${room.created_at} now=${readAt} /></td>
    <td class="instance"><${Clipped} text=${room.instance} mono /></td>
    <td class="tools">
      <button class="icon-button" aria-label=${`Details of ${room.id}`} title="Details" onClick=${open}><${Icon} name="details" /></button>
      ${
        may("close") &&
        html`<button class="icon-button danger" aria-label=${`Delete room ${room.id}`} title="Delete room" onClick=${() => onDelete(room)}>
          <${Icon} name="trash" />
        </button>`
      }
    </td>
  </tr>`;
}

/**
 * Returns each room's key. Through refreshes a room keeps its row, with its focus and selection. The answer
 * to a new question takes the rows over in order, which is much quicker than making new ones.
 * @param {Room[]} rooms
 * @param {string} question
 */
function useRowKeys(rooms, question) {
  const last = useRef({ question, keys: /** @type {Map<string, number>} */ (new Map()), next: 0 });
  const known = last.current.question === question ? last.current : { keys: new Map(), next: 0 };
  let next = known.next;
  const keys = new Map(rooms.map(({ id }) => [id, known.keys.get(id) ?? next++]));
  last.current = { question, keys, next };
  return keys;
}

/** @param {{question: string, rooms: Room[], readAt: number, params: Record<string, string>, fleets: string[], onDelete: (room: Room) => void}} props */
export function RoomTable({ question, rooms, readAt, params, fleets, onDelete }) {
  const keys = useRowKeys(rooms, question);
  /** @param {"region" | "studio_state" | "instance"} field */
  const seen = (field) =>
    [...new Set(rooms.map((room) => room[field]))].filter(Boolean).sort().slice(0, MOST_SUGGESTIONS);
  const suggestions = {
    fleet: fleets,
    region: seen("region"),
    studio_state: seen("studio_state"),
    instance: seen("instance"),
  };
  return html`<table class="rooms">
    <caption class="unseen">Game rooms</caption>
    <thead><${Head} params=${params} suggestions=${suggestions} /></thead>
    <tbody>
      ${rooms.map((room) => html`<${Row} key=${keys.get(room.id)} room=${room} readAt=${readAt} isOpen=${room.id === params.room} onDelete=${onDelete} />`)}
    </tbody>
  </table>`;
}
