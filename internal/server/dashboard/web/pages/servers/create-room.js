/** @import { Fleet } from "../../core/types.js" */
import { call } from "../../core/api.js";
import { html } from "../../core/html.js";
import { go, href } from "../../core/route.js";
import { Confirm } from "../../parts/dialog.js";
import { TextField, withLabels } from "../../parts/field.js";
import { Notice } from "../../parts/notice.js";
import { Audited, fleetPath, useRegions } from "./common.js";

const LABELS = { name: "Name", region: "Region", config: "Config" };

/** @param {{fleet: Fleet, onClose: () => void}} props */
export function CreateRoom({ fleet, onClose }) {
  const regions = useRegions(fleet);
  /** @param {FormData} form */
  async function act(form) {
    /** @param {string} name */
    const text = (name) => String(form.get(name) ?? "").trim() || undefined;
    const config = text("config");
    try {
      JSON.parse(config ?? "{}");
    } catch {
      throw new Error('Config needs JSON, such as {"map": "docks"}.');
    }
    // The config goes as it was typed, since parsing it would round a long number.
    const fields = JSON.stringify({ name: text("name"), region: text("region"), private: form.has("private") });
    const json = config ? `${fields.slice(0, -1)},"config":${config}}` : fields;
    const room = await call("POST", `${fleetPath(fleet)}/rooms`, { body: json }).catch(withLabels(LABELS));
    go(href("rooms", { fleet: fleet.name, room: room.id }));
    return `Room ${room.id} was created.`;
  }
  return html`<${Confirm} title="Create a room" confirm="Create room" waits=${!regions?.length} act=${act} onClose=${onClose}>
    <p>usher finds or starts a process of version ${fleet.version} for it.</p>
    ${regions?.length === 0 && html`<${Notice} tone="warn">There is no machine to run it on.<//>`}
    <${TextField} label=${LABELS.name} name="name" placeholder="Chosen by usher" />
    <label class="field">${LABELS.region}<select name="region">${regions?.map((region) => html`<option key=${region}>${region}</option>`)}</select></label>
    <${TextField} label=${LABELS.config} name="config" placeholder="None, or JSON for the server" />
    <label class="check"><input name="private" type="checkbox" /> Private: matchmaking does not pick it</label>
    <${Audited} />
  <//>`;
}
