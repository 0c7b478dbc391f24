/** @import { Fleet } from "../../core/types.js" */
/** @import { Column } from "./common.js" */
/** @import { Deployment, SectionProps } from "./types.js" */

import { useState } from "preact/hooks";
import { call } from "../../core/api.js";
import { html } from "../../core/html.js";
import { usePoll } from "../../core/poll.js";
import { hrefWith, setParams } from "../../core/route.js";
import { may } from "../../core/session.js";
import { Badge } from "../../parts/badge.js";
import { Confirm } from "../../parts/dialog.js";
import { Notice, Refusal } from "../../parts/notice.js";
import { Ago, Clipped, Empty, Loading } from "../../parts/page.js";
import { Audited, Command, CountCell, fleetPath, Panel, Table } from "./common.js";
import { commandOf, DeploymentBadge, DeploymentDetails, FailedStarts, sourceOf } from "./deployment.js";
import { Scale } from "./scale.js";

/** @type {Column[]} */
const COLUMNS = [
  ["Version", "version"],
  ["Status", "status"],
  ["Runs"],
  ["Processes", "number"],
  ["Created", "created"],
  ["Actions", "tools"],
];

/** @param {Fleet} fleet */
export const useDeployments = (fleet) =>
  usePoll(
    "",
    /** @returns {Promise<Deployment[]>} */
    async (signal) => (await call("GET", `${fleetPath(fleet)}/deployments`, { signal })).deployments,
  );

/** @param {{env: string, name: string}} props */
export const HowToDeploy = ({ env, name }) =>
  html`<${Command} text=${`usher deploy --env ${env} --fleet ${name} ./my-server`} />`;

/** @param {{fleet: Fleet, deployment: Deployment, onClose: () => void}} props */
function Activate({ fleet, deployment, onClose }) {
  const { version, failure } = deployment;
  const act = async () => {
    await call("POST", `${fleetPath(fleet)}/deployments/${version}/activate`);
    return `Version ${version} of ${fleet.name} is current.`;
  };
  return html`<${Confirm} title=${`Activate version ${version}?`} confirm=${`Activate version ${version}`} danger=${Boolean(failure)} act=${act} onClose=${onClose}>
    <p class="subject"><bdi class="mono">${fleet.name}</bdi> in <strong>${fleet.env}</strong></p>
    <p>
      New rooms run it at once, with no trial.
      ${fleet.version !== null && ` Matches on version ${fleet.version} play on, but matchmaking no longer picks their rooms.`}
    </p>
    ${failure && html`<${Notice} tone="warn">Its last start failed: ${failure.error}<//>`}
    <${Audited} />
  <//>`;
}

/** Returns the version that was current before the present one. @param {Deployment[]} all */
const previousOf = (all) =>
  all
    .filter((d) => d.status !== "current" && d.activated_at)
    .toSorted((a, b) => Date.parse(b.activated_at ?? "") - Date.parse(a.activated_at ?? ""))[0];

/** @param {{fleet: Fleet, deployment: Deployment, isPrevious: boolean, readAt: number, onActivate: (deployment: Deployment) => void}} props */
function Row({ fleet, deployment, isPrevious, readAt, onActivate }) {
  const { version, failure } = deployment;
  const command = commandOf(deployment);
  return html`<tr>
    <th scope="row"><a class="name" href=${hrefWith({ version })}>Version ${version}</a></th>
    <td class="wide">${isPrevious ? html`<${Badge} tone="info" icon="again">Previous<//>` : html`<${DeploymentBadge} deployment=${deployment} />`}</td>
    <td class="wide" data-label="Runs">
      ${command && html`<${Clipped} text=${command} mono />`}
      <span class=${command && "under"}><${Clipped} text=${sourceOf(deployment)} /></span>
      ${
        failure &&
        html`<div class="failure">
          <${Clipped} text=${failure.error} />
          <${FailedStarts} fleet=${fleet} failure=${failure} readAt=${readAt} />
        </div>`
      }
    </td>
    <${CountCell} label="Processes" value=${deployment.processes} />
    <td class="created quiet" data-label="Created"><${Ago} at=${deployment.created_at} now=${readAt} /></td>
    <td class="tools">
      ${
        may("deploy") &&
        deployment.status !== "current" &&
        html`<button class="button small" aria-label=${`${isPrevious ? "Roll back to" : "Activate"} version ${version}`} onClick=${() => onActivate(deployment)}>${isPrevious ? "Roll back" : "Activate"}</button>`
      }
    </td>
  </tr>`;
}

/** @param {SectionProps} props */
export function Deployments({ fleet, params }) {
  const { data, error, at } = useDeployments(fleet);
  const [activating, setActivating] = useState(/** @type {Deployment | null} */ (null));
  const opened = data?.find(({ version }) => String(version) === params.version);
  const [scaling, setScaling] = useState(/** @type {Deployment | null} */ (null));
  const current = data?.find(({ status }) => status === "current");
  const tools =
    current &&
    may("deploy") &&
    html`<button class="button" onClick=${() => setScaling(current)}>Change warm processes</button>`;
  return html`<${Panel} title="Deployments" about="New rooms run the current version. Activating an earlier one is the way back." tools=${tools}>
    <${Refusal} error=${error} />
    ${!data && !error && html`<${Loading} />`}
    ${
      data &&
      (data.length === 0
        ? html`<${Empty} icon="up" title="Nothing is deployed">
            <p>To have usher start this game server on your machines, deploy a program, a folder or an image with a deployer or admin key:</p>
            <${HowToDeploy} env=${fleet.env} name=${fleet.name} />
          <//>`
        : html`<${Table} name="deployments" caption="Deployments" columns=${COLUMNS}>
            ${data.map((deployment) => html`<${Row} key=${deployment.version} fleet=${fleet} deployment=${deployment} isPrevious=${deployment === previousOf(data)} readAt=${at} onActivate=${setActivating} />`)}
          <//>`)
    }
    ${opened && html`<${DeploymentDetails} key=${opened.version} fleet=${fleet} deployment=${opened} readAt=${at} onClose=${() => setParams({ version: "" })} />`}
    ${scaling && html`<${Scale} fleet=${fleet} deployment=${scaling} onClose=${() => setScaling(null)} />`}
    ${activating && html`<${Activate} fleet=${fleet} deployment=${activating} onClose=${() => setActivating(null)} />`}
  <//>`;
}
