/** @import { Room } from "../../core/types.js" */
import { useState } from "preact/hooks";
import { call, messageOf, path } from "../../core/api.js";
import { html } from "../../core/html.js";
import { TextField } from "../../parts/field.js";
import { Notice } from "../../parts/notice.js";
import { Log } from "../servers/log.js";
import { requireSameMatch, roomPath } from "./actions.js";

/** The output of a hosted room's server, and a line for its input. @param {{env: string, room: Room}} props */
export function Console({ env, room }) {
  const [{ busy, problem }, setState] = useState({ busy: false, problem: "" });

  /** @param {SubmitEvent} event */
  async function send(event) {
    event.preventDefault();
    if (busy) return;
    const form = /** @type {HTMLFormElement} */ (event.currentTarget);
    const body = { line: new FormData(form).get("line") };
    setState({ busy: true, problem: "" });
    try {
      await requireSameMatch(env, room);
      await call("POST", `${roomPath(env, room)}/console`, { body, viaAgent: true, noRetry: true });
      form.reset();
      setState({ busy: false, problem: "" });
    } catch (error) {
      setState({ busy: false, problem: messageOf(error) });
    }
  }
  return html`<${Log} route=${path`/envs/${env}/fleets/${room.fleet}/processes/${room.instance}/logs`} />
    <form class="console" onSubmit=${send} aria-busy=${busy}>
      <${TextField} label="Line for the server" name="line" required readonly=${busy} about="The server acts on it at once. Each line is recorded in the audit log." />
      <button class="button" aria-disabled=${busy}>Send</button>
    </form>
    ${problem && html`<${Notice} tone="bad">${problem}<//>`}`;
}
