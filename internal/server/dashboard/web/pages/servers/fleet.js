/** @import { Fleet } from "../../core/types.js" */
/** @import { Sample } from "./history.js" */
/** @import { SectionProps } from "./types.js" */

import { useState } from "preact/hooks";
import { count, number } from "../../core/format.js";
import { html } from "../../core/html.js";
import { href } from "../../core/route.js";
import { may } from "../../core/session.js";
import { Icon } from "../../parts/icon.js";
import { Notice } from "../../parts/notice.js";
import { PageHead } from "../../parts/page.js";
import { fleetHref } from "./common.js";
import { Counts } from "./counts.js";
import { CreateRoom } from "./create-room.js";
import { Deployments } from "./deployments.js";
import { AskBeforeLeaving, changesOf } from "./drafts.js";
import { Drains } from "./drains.js";
import { Plot } from "./plot.js";
import { Processes } from "./processes.js";
import { Settings } from "./settings.js";
import { Suspended } from "./suspended.js";

/** @param {SectionProps & {samples: Sample[]}} props */
const Overview = ({ fleet, samples }) =>
  html`${
    fleet.drains.length > 0 &&
    html`<${Notice} tone="warn">
      Some or all of its rooms take no new players: <a href=${fleetHref(fleet, { section: "drains" })}>${count(fleet.drains.length, "drain")} in force</a>.
    <//>`
  }
    ${
      fleet.webhook_failure &&
      html`<${Notice} tone="warn">Its events are not being delivered: <a href=${fleetHref(fleet, { section: "settings" })}>the webhook is failing</a>.<//>`
    }
    <${Counts} fleets=${[fleet]} />
    <${Plot} samples=${samples} />`;

/** @type {{name: string, title: string, view: unknown, tally?: (fleet: Fleet) => number}[]} */
const SECTIONS = [
  { name: "", title: "Overview", view: Overview },
  { name: "deployments", title: "Deployments", view: Deployments },
  { name: "processes", title: "Processes", view: Processes, tally: (fleet) => fleet.processes },
  { name: "suspended", title: "Suspended rooms", view: Suspended, tally: (fleet) => fleet.suspended_rooms },
  { name: "drains", title: "Drains", view: Drains, tally: (fleet) => fleet.drains.length },
  { name: "settings", title: "Settings", view: Settings },
];

/** @param {SectionProps & {samples: Sample[]}} props */
export function FleetView(props) {
  const { fleet, params } = props;
  // Kept here, so that a look at another section loses no typing.
  const [drafts, setDrafts] = useState({});
  const [isCreating, setCreating] = useState(false);
  const shown = SECTIONS.find(({ name }) => name === params.section) ?? SECTIONS[0];
  const about = fleet.version === null ? "No version is deployed." : `New rooms run version ${fleet.version}.`;
  return html`<a class="way-back line" href=${href("servers")}><${Icon} name="back" />All game servers</a>
    <${PageHead} title=${fleet.name} about=${about}>
      <a class="button" href=${href("rooms", { fleet: fleet.name })}><${Icon} name="rooms" />Show its rooms</a>
      ${may("rooms") && fleet.version !== null && html`<button class="button" onClick=${() => setCreating(true)}><${Icon} name="plus" />Create a room</button>`}
    <//>
    <nav class="sections" aria-label="Sections of this game server">
      ${SECTIONS.map(({ name, title, tally }) => {
        const n = tally?.(fleet) ?? 0;
        return html`<a key=${name} href=${fleetHref(fleet, { section: name })} aria-current=${name === shown?.name ? "page" : undefined}>
          ${title} ${n > 0 && html`<span class="tag">${number(n)}</span>`}
        </a>`;
      })}
    </nav>
    <${shown?.view} ...${props} drafts=${drafts} setDrafts=${setDrafts} />
    ${changesOf(drafts).length > 0 && html`<${AskBeforeLeaving} fleet=${fleet} changes=${changesOf(drafts).length} />`}
    ${isCreating && html`<${CreateRoom} fleet=${fleet} onClose=${() => setCreating(false)} />`}`;
}
