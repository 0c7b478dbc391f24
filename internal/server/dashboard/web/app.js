import { render } from "preact";
import { keepFocusWithin } from "./core/focus.js";
import { html } from "./core/html.js";
import { session, signInFromLink } from "./core/session.js";
import { useStore } from "./core/store.js";
import { Frame } from "./frame.js";
import { SignIn } from "./sign-in.js";

function App() {
  const { key, caller } = useStore(session);
  return key && caller ? html`<${Frame} caller=${caller} />` : html`<${SignIn} />`;
}

const root = /** @type {HTMLElement} */ (document.getElementById("app"));
signInFromLink();
keepFocusWithin(root);
render(html`<${App} />`, root);
