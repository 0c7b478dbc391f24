/** @import { Fleet } from "../../core/types.js" */
/** @import { SectionProps } from "./types.js" */
import { useState } from "preact/hooks";
import { call } from "../../core/api.js";
import { count } from "../../core/format.js";
import { html } from "../../core/html.js";
import { may } from "../../core/session.js";
import { Badge } from "../../parts/badge.js";
import { Confirm } from "../../parts/dialog.js";
import { TextField, withLabels } from "../../parts/field.js";
import { Ago, Fact } from "../../parts/page.js";
import { Audited, fleetPath, Panel } from "./common.js";

/** @typedef {{fleet: Fleet, onClose: () => void}} DialogProps */

const LABELS = { "webhook.url": "URL", "webhook.secret": "Secret" };

/** @param {DialogProps} props */
function SetWebhook({ fleet, onClose }) {
  const [made] = useState(() => `whsec_${btoa(String.fromCharCode(...crypto.getRandomValues(new Uint8Array(24))))}`);
  /** @param {FormData} form */
  async function act(form) {
    const webhook = { url: String(form.get("url")).trim(), secret: String(form.get("secret")).trim() };
    await call("PATCH", fleetPath(fleet), { body: { webhook } }).catch(withLabels(LABELS));
    return `The webhook of ${fleet.name} is set.`;
  }
  return html`<${Confirm} title="Set the webhook" confirm="Set webhook" act=${act} onClose=${onClose}>
    <${TextField} label="URL" name="url" required defaultValue=${fleet.webhook?.url} placeholder="https://" />
    <${TextField} label="Secret" name="secret" required defaultValue=${fleet.webhook ? "" : made} about="Your receiver checks signatures with it. Copy it now: usher never shows it again." />
    <${Audited} />
  <//>`;
}

/** @param {DialogProps} props */
function TestWebhook({ fleet, onClose }) {
  async function act() {
    const { delivered, error } = await call("POST", `${fleetPath(fleet)}/webhook/test`, { noRetry: true });
    if (!delivered) throw new Error(`The test was not delivered: ${error}`);
    return "The receiver took the test.";
  }
  return html`<${Confirm} title="Test the webhook" confirm="Send test" act=${act} onClose=${onClose}>
    <p>usher sends one signed event of the type <code>webhook.test</code>, and waits up to 10 seconds for the answer.</p>
  <//>`;
}

/** @param {DialogProps} props */
function RemoveWebhook({ fleet, onClose }) {
  async function act() {
    await call("PATCH", fleetPath(fleet), { body: { webhook: null } });
    return `The webhook of ${fleet.name} was removed.`;
  }
  return html`<${Confirm} title="Remove the webhook?" confirm="Remove webhook" danger act=${act} onClose=${onClose}>
    <p>Events that it has not taken yet are never sent.</p>
    <${Audited} />
  <//>`;
}

/** @param {{fleet: Fleet, readAt: number}} props */
function Delivery({ fleet: { webhook_failure: failure, webhook_delivered_at: delivered }, readAt }) {
  if (failure) {
    return html`<${Badge} tone="bad" icon="warning">${failure.paused ? "Paused" : "Failing"}<//>
      <span class="under">${count(failure.attempts, "attempt")}, the first <${Ago} at=${failure.first_failed_at} now=${readAt} /></span>`;
  }
  return delivered
    ? html`<${Badge} tone="good" icon="open">Delivering<//><span class="under">The last event went <${Ago} at=${delivered} now=${readAt} /></span>`
    : html`<${Badge} tone="plain" icon="clock">No event delivered yet<//>`;
}

/** @param {SectionProps} props */
export function Webhook({ fleet, readAt }) {
  const { webhook, webhook_failure: failure } = fleet;
  const [asking, ask] = useState(/** @type {{dialog: unknown} | null} */ (null));
  /** @type {(label: string, dialog: unknown) => unknown} */
  const button = (label, dialog) =>
    html`<button class="button small" onClick=${() => ask({ dialog })}>${label}</button>`;
  const tools =
    may("admin") &&
    html`<div class="buttons">${webhook && [button("Test webhook", TestWebhook), button("Remove webhook", RemoveWebhook)]}${button("Set webhook", SetWebhook)}</div>`;
  return html`<${Panel} title="Webhook" about="Gets this game server's events, signed, and in order within each room." tools=${tools}>
    ${
      webhook
        ? html`<dl class="facts panel-body">
            <${Fact} name="URL"><bdi class="mono exact">${webhook.url}</bdi><//>
            <${Fact} name="Delivery"><${Delivery} fleet=${fleet} readAt=${readAt} /><//>
            ${failure && html`<${Fact} name="Last error"><bdi class="exact">${failure.error}</bdi><//>`}
          </dl>`
        : html`<p class="panel-body quiet">None is set.</p>`
    }
    ${asking && html`<${asking.dialog} fleet=${fleet} onClose=${() => ask(null)} />`}
  <//>`;
}
