import { useLayoutEffect, useRef } from "preact/hooks";
import { html } from "./core/html.js";
import { provider, session, signIn } from "./core/session.js";
import { useStore } from "./core/store.js";
import { Notice } from "./parts/notice.js";

/** @param {SubmitEvent} event */
function submit(event) {
  event.preventDefault();
  const form = new FormData(/** @type {HTMLFormElement} */ (event.currentTarget));
  // What usher serve prints is a whole line for a shell, and it is often pasted as one.
  const key = String(form.get("key")).replace(/^\s*(export\s+)?(USHER_KEY=|Bearer\s+)?['"]?|['"]?\s*$/g, "");
  signIn(key, form.has("stay") ? localStorage : sessionStorage);
}

export function SignIn() {
  const { key, problem } = useStore(session);
  const start = useStore(provider);
  const page = location.hash.startsWith("#/") ? location.hash : "";
  const field = useRef(/** @type {HTMLInputElement | null} */ (null));
  // A browser heeds autofocus once, and not again after signing out.
  useLayoutEffect(() => field.current?.focus(), []);
  return html`<main class="sign-in">
    <form class="card" onSubmit=${submit} aria-busy=${Boolean(key)}>
      <img src="logo.svg" alt="" width="44" height="44" />
      <h1>Sign in to usher</h1>
      ${start && html`<a class="button primary" href=${`${start}?to=${encodeURIComponent(page)}`}>Sign in with your account</a>`}
      <p class="quiet">
        ${start ? "Or paste" : "Paste"} a key. <code>usher serve</code> tells of an admin key when it starts.
      </p>
      <label class="field">
        Key
        <input ref=${field} name="key" type="password" required autocomplete="off" spellcheck=${false} />
      </label>
      <label class="check"><input name="stay" type="checkbox" /> Stay signed in on this device</label>
      ${problem && html`<${Notice} tone="bad">${problem}<//>`}
      <button class=${start ? "button" : "button primary"}>${key ? "Signing in…" : "Sign in"}</button>
    </form>
  </main>`;
}
