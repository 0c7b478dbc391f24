/** @import { Key } from "../../core/types.js" */

import { useId } from "preact/hooks";
import { call, path } from "../../core/api.js";
import { html } from "../../core/html.js";
import { usePoll } from "../../core/poll.js";
import { signOut } from "../../core/session.js";
import { Confirm } from "../../parts/dialog.js";
import { withLabels } from "../../parts/field.js";
import { Notice } from "../../parts/notice.js";
import { ROLES, reach } from "./roles.js";
import { forgetSecret, showSecret } from "./secrets.js";

/** @type {Record<string, string>} */
const LABELS = { name: "Name", env: "Environment", fleet: "Game server", expires_at: "Expires" };

function RoleChoice() {
  const id = useId();
  return html`<fieldset class="roles">
    <legend>Role</legend>
    ${Object.entries(ROLES).map(
      ([role, { label, about }]) => html`<label key=${role}>
        <input type="radio" name="role" value=${role} defaultChecked=${role === "viewer"} aria-label=${label} aria-describedby=${id + role} />
        <span><strong>${label}</strong><span id=${id + role} class="under">${about}</span></span>
      </label>`,
    )}
  </fieldset>`;
}

/**
 * One half of a key's reach, which is fixed where the caller's own is.
 * @param {{name: string, fixed?: string, known?: {name: string}[]}} props
 */
function ReachField({ name, fixed, known = [] }) {
  const id = useId();
  return html`<label class="field">
    ${LABELS[name]}
    <input name=${name} defaultValue=${fixed} readonly=${Boolean(fixed)} placeholder="All" list=${fixed ? undefined : id} autocomplete="off" spellcheck=${false} />
    <datalist id=${id}>${known.map((one) => html`<option key=${one.name} value=${one.name} />`)}</datalist>
  </label>`;
}

/** @param {{env: string, caller: Key, onClose: () => void}} props */
export function MakeKey({ env, caller, onClose }) {
  const envs = usePoll("", async (signal) => call("GET", "/envs", { signal })).data?.envs;
  const fleets = usePoll("", async (signal) => call("GET", path`/envs/${env}/fleets`, { signal })).data?.fleets;
  /** @param {FormData} form */
  async function act(form) {
    const fields = [...form].map(([name, value]) => [name, String(value).trim()]);
    const body = Object.fromEntries(fields.filter(([, value]) => value));
    if (body.expires_at) body.expires_at = new Date(body.expires_at).toISOString();
    const made = await call("POST", "/keys", { body }).catch(withLabels(LABELS));
    if (!made.key)
      throw new Error(
        `The key ${made.id} was made, but the answer with its secret was lost. Revoke it, and make another.`,
      );
    showSecret(made);
  }
  return html`<${Confirm} title="Make a key" confirm="Make key" act=${act} onClose=${onClose}>
    <label class="field">
      ${LABELS.name}
      <input name="name" required placeholder="As the audit log will show it" autocomplete="off" spellcheck=${false} />
    </label>
    <${RoleChoice} />
    <div class="key-reach">
      <${ReachField} name="env" fixed=${caller.env} known=${envs} />
      <${ReachField} name="fleet" fixed=${caller.fleet} known=${fleets} />
      <p class="under">
        ${
          caller.env || caller.fleet
            ? `Your own key is for ${reach(caller)}, and cannot make a wider one.`
            : "Name either to confine the key to it. Left empty, the key reaches all."
        }
      </p>
    </div>
    <label class="field">${LABELS.expires_at} (leave it empty for never)<input name="expires_at" type="datetime-local" /></label>
  <//>`;
}

/** @param {{target: Key, isOwn: boolean, onClose: () => void}} props */
export function RevokeKey({ target, isOwn, onClose }) {
  const isPerson = target.source === "session";
  const action = isPerson ? "End session" : "Revoke key";
  async function act() {
    await call("DELETE", path`/keys/${target.id}`);
    forgetSecret(target.id);
    if (isPerson) return isOwn ? signOut() : `The session of ${target.name} was ended.`;
    return isOwn ? signOut("You revoked your own key. Sign in with another.") : `Key ${target.name} was revoked.`;
  }
  return html`<${Confirm} title=${`${action}?`} confirm=${action} danger act=${act} onClose=${onClose}>
    <p class="subject">
      <strong><bdi class="exact">${target.name}</bdi></strong>
      <span class="under">${ROLES[target.role]?.label ?? target.role} for ${reach(target)}</span>
      <code class="under">${target.id}</code>
    </p>
    <p>${isPerson ? "Only this session ends, within 5 seconds. Each of their sign-ins has a session of its own, and they can sign in again while your provider lets them." : "Whatever uses this key is refused within 5 seconds."}</p>
    ${isOwn && !isPerson && html`<${Notice} tone="warn">You are signed in with this key. You will be signed out, and need another key to come back.<//>`}
    <p class="quiet">This cannot be undone, and is recorded in the audit log.</p>
  <//>`;
}
