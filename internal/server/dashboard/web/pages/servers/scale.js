/** @import { Fleet } from "../../core/types.js" */
/** @import { Deployment } from "./types.js" */
import { call } from "../../core/api.js";
import { html } from "../../core/html.js";
import { Confirm } from "../../parts/dialog.js";
import { TextField, withLabels } from "../../parts/field.js";
import { Audited, fleetPath, useRegions } from "./common.js";

const LABELS = {
  warm: "Warm processes",
  warm_percent: "Or this percentage of those in use",
  warm_max: "But no more warm than",
  max_processes: "Most processes",
};

/** @param {{name: string, label: string, value?: number, about?: string}} props */
const CountField = ({ value = 0, ...rest }) =>
  html`<${TextField} ...${rest} type="number" min="0" required defaultValue=${value} />`;

/** Sends only what was changed. @param {{fleet: Fleet, deployment: Deployment, onClose: () => void}} props */
export function Scale({ fleet, deployment, onClose }) {
  const withMachines = useRegions(fleet);
  const regions = [...new Set([...Object.keys(deployment.warm), ...(withMachines ?? [])])];
  /** @param {FormData} form */
  async function act(form) {
    /** @type {(field: string, name: string, before?: number) => [string, number][]} */
    const changed = (field, name, before = 0) =>
      Number(form.get(field)) === before ? [] : [[name, Number(form.get(field))]];
    const warm = regions.flatMap((region) => changed(`warm ${region}`, region, deployment.warm[region]));
    const rest = /** @type {const} */ (["warm_percent", "warm_max", "max_processes"]).flatMap((name) =>
      changed(name, name, deployment[name]),
    );
    if (warm.length + rest.length === 0) return "Nothing was changed.";
    const body = { warm: Object.fromEntries(warm), ...Object.fromEntries(rest) };
    await call("PATCH", `${fleetPath(fleet)}/deployments/${deployment.version}`, { body }).catch(withLabels(LABELS));
    return `Version ${deployment.version} of ${fleet.name} was changed.`;
  }
  return html`<${Confirm} title="Change warm processes" confirm="Save" waits=${!withMachines} act=${act} onClose=${onClose}>
    <p>Warm processes wait empty, so that a new room is ready at once. This makes no new version, and ends no match.</p>
    ${regions.map((region) => html`<${CountField} key=${region} name=${`warm ${region}`} label=${`Warm in ${region}`} value=${deployment.warm[region]} />`)}
    <${CountField} name="warm_percent" label=${LABELS.warm_percent} value=${deployment.warm_percent} about="It counts where it is more." />
    <${CountField} name="warm_max" label=${LABELS.warm_max} value=${deployment.warm_max} about="0 means 1,000." />
    <${CountField} name="max_processes" label=${LABELS.max_processes} value=${deployment.max_processes} />
    <${Audited} />
  <//>`;
}
