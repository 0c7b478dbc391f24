/** @import { Key } from "../../core/types.js" */
import { dateTime } from "../../core/format.js";
import { classes, html } from "../../core/html.js";
import { Badge } from "../../parts/badge.js";
import { Ago, Clipped, None } from "../../parts/page.js";
import { ROLES } from "./roles.js";

/** Where a key comes from, and, if it cannot be revoked here, why. @type {Record<string, {label: string, fixed?: string}>} */
const SOURCES = {
  api: { label: "API" },
  session: { label: "Signed in" },
  flag: { label: "Flag", fixed: "Set when usher starts. To revoke it, restart with another admin key." },
  file: { label: "Keys file", fixed: "Read from a file. To revoke it, take it out of the keys file." },
};

/** @param {{entry: Key, isOwn: boolean, readAt: number, onRevoke: (key: Key) => void}} props */
function Row({ entry, isOwn, readAt, onRevoke }) {
  const { id, name, role, env, fleet, source, created_at, expires_at, last_used_at } = entry;
  const action = source === "session" ? "End session" : "Revoke";
  const fixed = SOURCES[source]?.fixed;
  return html`<tr>
    <th scope="row">
      <span class="line"><strong class="clip"><${Clipped} text=${name} /></strong>${isOwn && html`<span class="tag own">${source === "session" ? "You" : "Your key"}</span>`}</span>
      ${id !== name && html`<span class="under"><${Clipped} text=${id} mono /></span>`}
      ${
        expires_at &&
        (Date.parse(expires_at) > readAt
          ? html`<span class="under">Expires ${dateTime(expires_at)}</span>`
          : html`<${Badge} tone="bad" icon="clock">Expired<//>`)
      }
    </th>
    <td data-label="Role" title=${ROLES[role]?.about}>${ROLES[role]?.label ?? role}</td>
    <td data-label="Reach">
      <${Clipped} text=${env ?? "All environments"} />
      <span class="under"><${Clipped} text=${fleet ?? "All game servers"} /></span>
    </td>
    <td data-label="Source">${SOURCES[source]?.label ?? source}</td>
    <td data-label="Created" class=${classes("quiet", !created_at && "vacant")}>
      ${created_at ? html`<${Ago} at=${created_at} now=${readAt} />` : html`<${None} />`}
    </td>
    <td data-label="Last used" class="quiet">
      ${last_used_at ? html`<${Ago} at=${last_used_at} now=${readAt} />` : "No use recorded"}
    </td>
    <td class="tools">
      ${
        fixed
          ? html`<span class="under">${fixed}</span>`
          : html`<button class="button small warning" aria-label=${`${action} ${name}`} onClick=${() => onRevoke(entry)}>${action}</button>`
      }
    </td>
  </tr>`;
}

/** @param {{keys: Key[], caller: Key, readAt: number, onRevoke: (key: Key) => void}} props */
export const KeyTable = ({ keys, caller, readAt, onRevoke }) =>
  html`<table class="key-list stacks">
    <caption class="unseen">Keys</caption>
    <thead>
      <tr>
        <th scope="col">Name</th>
        <th scope="col" class="short">Role</th>
        <th scope="col" class="reach">Reach</th>
        <th scope="col" class="short">Source</th>
        <th scope="col" class="short">Created</th>
        <th scope="col" class="short">Last used</th>
        <th scope="col" class="tools"><span class="unseen">Actions</span></th>
      </tr>
    </thead>
    <tbody>
      ${keys.map((entry) => html`<${Row} key=${entry.id} entry=${entry} isOwn=${entry.id === caller.id} readAt=${readAt} onRevoke=${onRevoke} />`)}
    </tbody>
  </table>`;
