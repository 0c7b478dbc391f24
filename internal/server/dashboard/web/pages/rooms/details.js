/** @import { Fleet, Room } from "../../core/types.js" */
import { useState } from "preact/hooks";
import { call, path } from "../../core/api.js";
import { count, dateTime, duration, number } from "../../core/format.js";
import { html } from "../../core/html.js";
import { usePoll } from "../../core/poll.js";
import { href } from "../../core/route.js";
import { may } from "../../core/session.js";
import { Copyable, CopyButton } from "../../parts/copy.js";
import { Drawer } from "../../parts/dialog.js";
import { Icon } from "../../parts/icon.js";
import { Notice, Refusal } from "../../parts/notice.js";
import { Ago, Fact, Loading, None } from "../../parts/page.js";
import { DeleteRoom, mayForceOut, roomPath, SuspendRoom, WakeRoom } from "./actions.js";
import { Console } from "./console.js";
import { Roster } from "./roster.js";
import { Countdown, HeartbeatBadge, PlacementBadge, Seats, suspensionOf, Tags } from "./signals.js";

const DRAIN_CAUSES = {
  lifetime: "Its lifetime is reached",
  operator: "An operator drained it",
  server: "Its server drains it",
};

/** Only all is 100, and only nothing is 0. @type {(part: number, whole: number) => number} */
const percent = (part, whole) => Math.max(Math.sign(part), Math.floor((100 * part) / whole));

/** The three signals, and the seats. @param {{room: Room, fleet: Fleet, readAt: number}} props */
function Signals({ room, fleet, readAt }) {
  const share = room.capacity > 0 ? `${percent(room.players + room.held, room.capacity)}% full` : "No seats";
  return html`<dl class="tiles">
    <${Fact} name="State">
      <${PlacementBadge} room=${room} />
      ${room.drain && html`<span class="under">${DRAIN_CAUSES[room.drain.cause] ?? room.drain.cause}</span>`}
      <${Countdown} room=${room} readAt=${readAt} />
    <//>
    <${Fact} name="Studio state">${room.studio_state ? html`<bdi class="exact">${room.studio_state}</bdi>` : html`<${None} />`}<//>
    <${Fact} name="Heartbeat">
      <${HeartbeatBadge} room=${room} />
      <span class="under">Last beat ${number(Math.floor(room.beat_age_ms / 100) / 10)} s ago</span>
      <span class="under">Stale after ${duration(fleet.stale_after_ms)}</span>
    <//>
    <${Fact} name="Players">
      <${Seats} room=${room} />
      <span class="under">${share} · ${number(room.free)} free · ${number(room.held)} held · ${number(room.over)} over</span>
    <//>
  </dl>`;
}

/** @param {{env: string, room: Room, readAt: number}} props */
function Whereabouts({ env, room, readAt }) {
  const others = room.instance_rooms - 1;
  return html`<dl class="facts">
    <${Fact} name="Environment"><strong>${env}</strong><//>
    <${Fact} name="Game server">
      <a href=${href("servers", { fleet: room.fleet })}>${room.fleet}</a>
      ${room.version !== null && html`<span class="quiet"> version ${room.version}</span>`}
    <//>
    <${Fact} name="Instance">
      ${room.instance ? html`<bdi class="mono exact">${room.instance}</bdi>` : html`<${None} />`}
      ${others === 0 && html`<span class="under">It holds no other room</span>`}
      ${others > 0 && html`<a class="under" href=${href("rooms", { fleet: room.fleet, instance: room.instance })}>It holds ${count(others, "other room")}</a>`}
    <//>
    <${Fact} name="Region">${room.region || html`<${None} />`}<//>
    <${Fact} name="Created">${dateTime(room.created_at)} <span class="quiet">(<${Ago} at=${room.created_at} now=${readAt} />)</span><//>
  </dl>`;
}

/** @param {{connect: Room["connect"]}} props */
function Connect({ connect: { host = "", port, transport, string } }) {
  const address = port ? `${host.includes(":") && !host.startsWith("[") ? `[${host}]` : host}:${port}` : host;
  const where = host ? { "Host and port": address } : { Port: port ? String(port) : "" };
  const lines = Object.entries({ ...where, Transport: transport, "Connect string": string }).filter(([, text]) => text);
  return html`<section>
    <h3>Connect</h3>
    ${
      lines.length === 0
        ? html`<p class="quiet">No address has been reported.</p>`
        : html`<dl class="facts">
            ${lines.map(([name, text]) => html`<${Fact} key=${name} name=${name}><${Copyable} text=${text} what=${name.toLowerCase()} /><//>`)}
          </dl>`
    }
  </section>`;
}

/** @param {{attributes: Room["attributes"]}} props */
function Attributes({ attributes }) {
  const pairs = Object.entries(attributes);
  return html`<section>
    <h3>Attributes</h3>
    ${
      pairs.length === 0
        ? html`<p class="quiet">It has no labels.</p>`
        : html`<dl class="labels">
            ${pairs.map(([name, value]) => html`<div key=${name}><dt><bdi class="exact">${name}</bdi></dt><dd><bdi class="exact">${value}</bdi></dd></div>`)}
          </dl>`
    }
  </section>`;
}

/** @param {{teams: NonNullable<Room["teams"]>}} props */
function Teams({ teams }) {
  return html`<section>
    <h3>Teams</h3>
    <dl class="facts">
      ${Object.entries(teams).map(
        ([name, team]) => html`<${Fact} key=${name} name=${team.spectators ? `${name} (spectators)` : name}>
          ${number(team.players)} of ${number(team.capacity)} · ${number(team.held)} held · ${number(team.free)} free
        <//>`,
      )}
    </dl>
  </section>`;
}

/** @param {{room: Room, fleet: Fleet, readAt: number}} props */
function Dormant({ room, fleet, readAt }) {
  const cause = room.error ? `: ${room.error}` : "";
  const { since, until } = suspensionOf(room, fleet, readAt);
  return room.status === "suspended"
    ? html`<${Notice} tone="info">
        This room is suspended${cause}. Asking for its connection wakes it. It stopped on ${dateTime(since)}${until && `, and is kept until ${dateTime(until)}`}.
      <//>`
    : html`<${Notice} tone="warn">This room was destroyed (${room.end_reason})${cause}.<//>`;
}

/** A dialog outlasts its room, so that it can say what became of that. @param {{env: string, room?: Room}} props */
function Actions({ env, room }) {
  // A dialog keeps the room as it was chosen.
  const [asking, ask] = useState(/** @type {{dialog: unknown, room: Room} | null} */ (null));
  const [hasConsole, showConsole] = useState(false);
  const runs = room && room.hosting !== "external" && Boolean(room.instance) && room.status !== "destroyed";
  return html`${runs && hasConsole && html`<${Console} key=${room.instance} env=${env} room=${room} />`}
    ${
      may("close") &&
      room &&
      room.status !== "destroyed" &&
      html`<section><div class="buttons">
        <button class="button warning" onClick=${() => ask({ dialog: DeleteRoom, room })}><${Icon} name="trash" />${mayForceOut(room) ? "Force room out" : "Delete room"}</button>
        ${runs && may("rooms") && html`<button class="button" onClick=${() => ask({ dialog: SuspendRoom, room })}><${Icon} name="pause" />Suspend room</button>`}
        ${room.status === "suspended" && may("rooms") && html`<button class="button" onClick=${() => ask({ dialog: WakeRoom, room })}><${Icon} name="pulse" />Wake room</button>`}
        ${runs && may("admin") && html`<button class="button" aria-expanded=${hasConsole} onClick=${() => showConsole(!hasConsole)}>Console</button>`}
      </div></section>`
    }
    ${asking && html`<${asking.dialog} env=${env} room=${asking.room} onClose=${() => ask(null)} />`}`;
}

/** The room with an id, in a panel. @param {{env: string, id: string, onClose: () => void}} props */
export function RoomDetails({ env, id, onClose }) {
  const [fleet = "", name = ""] = id.split("/");
  const { data, error, at } = usePoll(id, async (signal) => {
    /** @type {Room} */
    const room = await call("GET", roomPath(env, { fleet, name }), { signal });
    return { room, settings: /** @type {Fleet} */ (await call("GET", path`/envs/${env}/fleets/${fleet}`, { signal })) };
  });
  const room = data?.room;
  const isGone = error?.code === "room_not_found";
  return html`<${Drawer} title=${name || id} tools=${html`<${CopyButton} text=${id} what="room id" />`} onClose=${onClose}>
    ${isGone ? html`<${Notice} tone="info">This room is gone. It has ended, or was removed.<//>` : html`<${Refusal} error=${error} />`}
    ${!room && !error && html`<${Loading} />`}
    ${
      room &&
      html`<${Tags} room=${room} />
        ${room.waiting && html`<${Notice} tone="info">It is starting: ${room.waiting}<//>`}
        ${
          room.status === "suspended" || room.status === "destroyed"
            ? html`<${Dormant} room=${room} fleet=${data.settings} readAt=${at} />`
            : html`<${Signals} room=${room} fleet=${data.settings} readAt=${at} />`
        }
        <${Whereabouts} env=${env} room=${room} readAt=${at} />
        <${Connect} connect=${room.connect} />
        <${Attributes} attributes=${room.attributes} />
        ${room.teams && html`<${Teams} teams=${room.teams} />`}
        <${Roster} env=${env} room=${room} />
`
    }
    <${Actions} env=${env} room=${room} />
  <//>`;
}
