import { useEffect, useState } from "preact/hooks";
import { html } from "../core/html.js";
import { Icon } from "./icon.js";

/**
 * Copies text. A page on plain HTTP has no navigator.clipboard, but can still answer a copy command.
 * @param {string} text
 */
async function copy(text) {
  try {
    await navigator.clipboard.writeText(text);
    return true;
  } catch {
    /** @param {ClipboardEvent} event */
    const supply = (event) => {
      event.clipboardData?.setData("text/plain", text);
      event.preventDefault();
    };
    document.addEventListener("copy", supply);
    const copied = document.execCommand("copy");
    document.removeEventListener("copy", supply);
    return copied;
  }
}

/** @param {{text: string, what: string}} props */
export function CopyButton({ text, what }) {
  const [said, say] = useState("");
  useEffect(() => {
    const timer = setTimeout(() => say(""), 2000);
    return () => clearTimeout(timer);
  }, [said]);
  const click = async () => say((await copy(text)) ? "Copied" : "Could not copy");
  return html`<span class="copy">
    <button type="button" class="icon-button" aria-label=${`Copy ${what}`} title=${`Copy ${what}`} onClick=${click}>
      <${Icon} name=${said === "Copied" ? "check" : "copy"} />
    </button>
    <span class="said" role="status">${said}</span>
  </span>`;
}

/** A value exactly as it is, with a button that copies it. @param {{text: string, what: string}} props */
export const Copyable = ({ text, what }) =>
  html`<span class="copyable"><bdi class="mono exact">${text}</bdi><${CopyButton} text=${text} what=${what} /></span>`;
