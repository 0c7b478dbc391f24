import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { fieldValue, html } from "../core/html.js";
import { setParams } from "../core/route.js";
import { Icon } from "./icon.js";

const TYPING_MS = 40;

/** A search box whose text is the URL's parameter q. @param {{label: string, q?: string}} props */
export function SearchBox({ label, q = "" }) {
  const [text, setText] = useState(q);
  const timer = useRef(0);
  // The URL can also change by a link, or by the browser's back button.
  useLayoutEffect(() => setText((typed) => (timer.current || typed.trim() === q ? typed : q)), [q]);
  useLayoutEffect(() => () => clearTimeout(timer.current), []);

  /** @param {Event} event */
  function type(event) {
    const typed = fieldValue(event);
    setText(typed);
    clearTimeout(timer.current);
    timer.current = setTimeout(() => {
      timer.current = 0;
      setParams({ q: typed.trim() }, { replace: true });
    }, TYPING_MS);
  }
  return html`<div class="search" role="search">
    <${Icon} name="search" />
    <input type="search" aria-label=${label} placeholder=${label} value=${text} onInput=${type} spellcheck=${false} />
  </div>`;
}
