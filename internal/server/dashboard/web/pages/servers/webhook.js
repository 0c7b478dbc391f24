/** @import { SectionProps } from "./types.js" */
import { count } from "../../core/format.js";
import { html } from "../../core/html.js";
import { Badge } from "../../parts/badge.js";
import { Ago, Fact } from "../../parts/page.js";
import { Panel } from "./common.js";

/** @param {SectionProps} props */
export function Webhook({ fleet: { webhook, webhook_failure: failure }, readAt }) {
  return html`<${Panel} title="Webhook" about="Gets this game server's events, signed, and in order within each room.">
    ${
      webhook
        ? html`<dl class="facts panel-body">
            <${Fact} name="URL"><bdi class="mono exact">${webhook.url}</bdi><//>
            <${Fact} name="Delivery">
              ${
                failure
                  ? html`<${Badge} tone="bad" icon="warning">${failure.paused ? "Paused" : "Failing"}<//>
                      <span class="under">${count(failure.attempts, "attempt")}, the first <${Ago} at=${failure.first_failed_at} now=${readAt} /></span>`
                  : html`<${Badge} tone="good" icon="open">No failures<//>`
              }
            <//>
            ${failure && html`<${Fact} name="Last error"><bdi class="exact">${failure.error}</bdi><//>`}
          </dl>`
        : html`<p class="panel-body quiet">None is set. An admin can set one with <code>usher fleets set</code>.</p>`
    }
  <//>`;
}
