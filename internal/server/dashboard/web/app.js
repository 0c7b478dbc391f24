import { render } from "preact";
import { keepFocusWithin } from "./core/focus.js";
import { html } from "./core/html.js";
import { resume, session } from "./core/session.js";
import { useStore } from "./core/store.js";
import { Frame } from "./frame.js";
import { SignIn } from "./sign-in.js";

function App() {
  const { caller } = useStore(session);
  return caller ? html`<${Frame} caller=${caller} />` : html`<${SignIn} />`;
}

const root = /** @type {HTMLElement} */ (document.getElementById("app"));
resume();
keepFocusWithin(root);
render(html`<${App} />`, root);
