/** @import { Tone } from "../../parts/badge.js" */
/** @import { IconName } from "../../parts/icon.js" */
import { dateTime } from "../../core/format.js";
import { classes, html } from "../../core/html.js";
import { href } from "../../core/route.js";
import { Icon } from "../../parts/icon.js";
import { Ago, Clipped, IdLink, None } from "../../parts/page.js";

/** @typedef {{at: string, actor: string, actor_id?: string, action: string, target: string, detail?: string}} Entry */

/** @type {Record<string, [words: string, icon: IconName, tone: Tone]>} */
const ACTIONS = {
  "room.create": ["Created a room", "plus", "good"],
  "room.update": ["Changed a room", "details", "info"],
  "room.delete": ["Deleted a room", "trash", "bad"],
  "room.drain": ["Drained a room", "clock", "warn"],
  "room.undrain": ["Undid a room's drain", "again", "info"],
  "room.suspend": ["Suspended a room", "pause", "warn"],
  "room.wake": ["Woke a room", "pulse", "good"],
  "room.console": ["Used a room's console", "details", "warn"],
  "player.remove": ["Removed a player", "players", "bad"],
  "player.kick": ["Kicked a player", "players", "warn"],
  "player.restore": ["Let a removed player back", "again", "info"],
  "fleet.update": ["Changed room settings", "server", "info"],
  "fleet.drain": ["Drained a game server", "clock", "warn"],
  "fleet.undrain": ["Undid a game server's drain", "again", "info"],
  "fleet.delete": ["Deleted a game server", "trash", "bad"],
  "app.create": ["Created an app", "plus", "good"],
  "app.update": ["Changed an app", "server", "info"],
  "app.delete": ["Deleted an app", "trash", "bad"],
  "build.create": ["Created a build", "up", "good"],
  "build.delete": ["Deleted a build", "trash", "bad"],
  "deployment.create": ["Deployed a version", "up", "good"],
  "deployment.activate": ["Made a version current", "check", "info"],
  "process.start": ["Started a process", "pulse", "good"],
  "process.stop": ["Stopped a process", "closing", "bad"],
  "deployment.scale": ["Scaled a version", "check", "info"],
  "machine.delete": ["Deleted a machine", "trash", "bad"],
  "machine.drain": ["Drained a machine", "clock", "warn"],
  "machine.undrain": ["Undid a machine's drain", "again", "info"],
  "key.create": ["Made a key", "key", "good"],
  "key.revoke": ["Revoked a key", "key", "bad"],
  "session.start": ["Signed in", "key", "good"],
  "session.end": ["Ended a session", "leave", "info"],
  "backup.import": ["Imported a backup", "up", "good"],
  "fleet.import": ["Imported a game server", "up", "good"],
};

/** A later usher may record actions that this page has no words for. @param {{action: string}} props */
function Action({ action }) {
  const [words, icon, tone] = ACTIONS[action] ?? ["Another action", "details", "plain"];
  return html`<span class="deed">
    <span class=${`mark ${tone}`}><${Icon} name=${icon} /></span>
    <span>${words}<code class="under">${action}</code></span>
  </span>`;
}

/** @param {{to: string, text: string}} props */
const Link = ({ to, text }) => html`<${IdLink} href=${to} text=${text} />`;

/** The action tells what its target is: the name of a key, or a player's id, may have slashes too. @param {Entry} props */
function Target({ action, target }) {
  const [fleet = "", name = "", ...rest] = target.split("/");
  const [room, player] = [`${fleet}/${name}`, rest.join("/")];
  const toRoom = html`<${Link} to=${href("rooms", { room })} text=${room} />`;
  const toServer = html`<${Link} to=${href("servers", { fleet })} text=${fleet} />`;
  switch (action.split(".")[0]) {
    case "room":
    case "lobby":
      return toRoom;
    case "player":
      return html`<${Link} to=${href("players", { player })} text=${player} /><span class="under"><span class="line">from ${toRoom}</span></span>`;
    case "process":
      return html`<${Clipped} text=${name} mono /><span class="under"><span class="line">of ${toServer}</span></span>`;
    case "fleet":
    case "app":
    case "deployment":
      return action.endsWith(".delete") ? html`<${Clipped} text=${target} />` : toServer;
    default:
      return html`<${Clipped} text=${target} />`;
  }
}

/** @param {{entry: Entry, readAt: number}} props */
const Row = ({ entry, readAt }) =>
  html`<tr>
    <td class="when" data-label="Time">${dateTime(entry.at)}<span class="under"><${Ago} at=${entry.at} now=${readAt} /></span></td>
    <td class="who" data-label="Actor">
      <${Clipped} text=${entry.actor} />
      ${entry.actor_id && entry.actor_id !== entry.actor && html`<span class="under"><${Clipped} text=${entry.actor_id} mono /></span>`}
    </td>
    <th scope="row"><${Action} action=${entry.action} /></th>
    <td class="wide" data-label="Target"><${Target} action=${entry.action} target=${entry.target} /></td>
    <td data-label="Detail" class=${classes("wide detail", !entry.detail && "vacant")}>
      ${entry.detail ? html`<bdi class="exact">${entry.detail}</bdi>` : html`<${None} />`}
    </td>
  </tr>`;

/** @param {{entries: Entry[], readAt: number}} props */
export function AuditTable({ entries, readAt }) {
  // An entry has no id. Keyed by its text, its row keeps the focus when newer ones arrive above.
  /** @type {Map<string, number>} */
  const seen = new Map();
  const rows = entries.map((entry) => {
    const text = JSON.stringify(entry);
    seen.set(text, (seen.get(text) ?? 0) + 1);
    return html`<${Row} key=${text + seen.get(text)} entry=${entry} readAt=${readAt} />`;
  });
  return html`<table class="audit-list stacks">
    <caption class="unseen">Audit log, newest first</caption>
    <thead>
      <tr>
        <th scope="col" class="when" aria-sort="descending">Time</th>
        <th scope="col" class="who">Actor</th>
        <th scope="col" class="what">Action</th>
        <th scope="col">Target</th>
        <th scope="col">Detail</th>
      </tr>
    </thead>
    <tbody>${rows}</tbody>
  </table>`;
}
