/** @import { Fleet, PageProps } from "../../core/types.js" */
import { call, path } from "../../core/api.js";
import { html } from "../../core/html.js";
import { usePoll } from "../../core/poll.js";
import { href } from "../../core/route.js";
import { Refusal } from "../../parts/notice.js";
import { Empty, Loading, PageHead } from "../../parts/page.js";
import { Counts } from "./counts.js";
import { FleetView } from "./fleet.js";
import { Fleets } from "./fleets.js";
import { samplesOf, useHistory } from "./history.js";
import { Machines } from "./machines.js";
import { Plot } from "./plot.js";

/** @param {{name: string, env: string}} props */
const NoSuchFleet = ({ name, env }) =>
  html`<div class="card">
    <${Empty} icon="search" title="No such game server">
      <p><bdi class="mono">${name}</bdi> is not in ${env}. It was deleted, or belongs to another environment.</p>
      <a class="button" href=${href("servers")}>Show all game servers</a>
    <//>
  </div>`;

/** @param {PageProps} props */
export function ServersPage({ env, params }) {
  const { data, error, at } = usePoll("", async (signal) => call("GET", path`/envs/${env}/fleets`, { signal }));
  /** @type {Fleet[] | undefined} */
  const fleets = data?.fleets;
  const history = useHistory(fleets, at);
  const fleet = fleets?.find(({ name }) => name === params.fleet);
  if (fleet) {
    return html`<${FleetView} key=${fleet.name} fleet=${fleet} readAt=${at} params=${params} samples=${samplesOf(history, fleet.name)} />`;
  }
  return html`<${PageHead} title="Servers" about="The game servers of this environment, and the machines that host them." />
    <${Refusal} error=${error} />
    ${!fleets && !error && html`<${Loading} />`}
    ${fleets && params.fleet && html`<${NoSuchFleet} name=${params.fleet} env=${env} />`}
    ${
      fleets &&
      !params.fleet &&
      html`${fleets.length > 0 && html`<${Counts} fleets=${fleets} /><${Plot} samples=${samplesOf(history)} />`}
        <${Fleets} env=${env} fleets=${fleets} q=${params.q} />
        <${Machines} env=${env} />`
    }`;
}
