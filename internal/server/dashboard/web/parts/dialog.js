/** @import { ComponentChildren } from "preact" */
import { useId, useLayoutEffect, useRef, useState } from "preact/hooks";
import { messageOf } from "../core/api.js";
import { html } from "../core/html.js";
import { refresh } from "../core/poll.js";
import { Icon } from "./icon.js";
import { Notice, OutageNotice, Toasts, toast } from "./notice.js";

/** A list of rooms can be this old even in a small fleet. */
const SETTLE_MS = 150;

/**
 * A modal dialog that is open for as long as it is rendered. The browser keeps the focus inside, and gives it back.
 * With no onClose, it cannot be closed.
 * @param {{kind: string, titleId: string, onClose?: () => void, children: ComponentChildren}} props
 */
function Modal({ kind, titleId, onClose, children }) {
  const element = useRef(/** @type {HTMLDialogElement | null} */ (null));
  const pressedOutside = useRef(false);
  useLayoutEffect(() => {
    const dialog = element.current;
    dialog?.showModal();
    return () => dialog?.close();
  }, []);
  /** @param {Event} event */
  const isOwn = (event) => event.target === element.current;
  return html`<dialog
    ref=${element}
    class=${kind}
    aria-labelledby=${titleId}
    onClose=${(/** @type {Event} */ event) => isOwn(event) && element.current?.isConnected && (onClose ? onClose() : element.current.showModal())}
    onPointerDown=${(/** @type {Event} */ event) => (pressedOutside.current = isOwn(event))}
    onClick=${(/** @type {Event} */ event) => kind === "drawer" && pressedOutside.current && isOwn(event) && onClose?.()}
  >${children}</dialog>`;
}

/**
 * A panel at the side. tools stand beside its title.
 * @param {{title: string, tools?: ComponentChildren, onClose: () => void, children: ComponentChildren}} props
 */
export function Drawer({ title, tools, onClose, children }) {
  const id = useId();
  return html`<${Modal} kind="drawer" titleId=${id} onClose=${onClose}>
    <div class="sheet">
      <div class="sheet-head">
        <h2 id=${id}><bdi>${title}</bdi></h2>
        ${tools}
        <button class="icon-button last" aria-label="Close" title="Close" autofocus onClick=${onClose}><${Icon} name="close" /></button>
      </div>
      <div class="sheet-body" tabindex="0" role="group" aria-labelledby=${id}><${OutageNotice} />${children}</div>
    </div>
    <${Toasts} />
  <//>`;
}

/**
 * @typedef {object} ConfirmProps
 * @property {string} title
 * @property {string} confirm the words on the button that does it
 * @property {boolean} [danger]
 * @property {boolean} [waits] what will happen is not known yet
 * @property {(form: FormData) => Promise<string | void>} act does it, and may return a sentence that says so
 * @property {() => void} onClose
 * @property {ComponentChildren} children what will happen, and any fields
 */

/** Asks before an action, and stays open with the cause if it fails. @param {ConfirmProps} props */
export function Confirm({ title, confirm, danger, waits, act, onClose, children }) {
  const id = useId();
  const [state, setState] = useState({ busy: false, problem: "" });

  /** @param {SubmitEvent} event */
  async function submit(event) {
    event.preventDefault();
    if (state.busy || waits) return;
    setState({ busy: true, problem: "" });
    const form = /** @type {HTMLFormElement} */ (event.currentTarget);
    try {
      const done = await act(new FormData(form));
      if (done) toast(done);
      onClose();
    } catch (error) {
      setState({ busy: false, problem: messageOf(error) });
      if (!form.isConnected) toast(`${confirm}: ${messageOf(error)}`, "warning");
    }
    setTimeout(refresh, SETTLE_MS);
  }
  return html`<${Modal} kind="confirm" titleId=${id} onClose=${state.busy ? undefined : onClose}>
    <form onSubmit=${submit} aria-busy=${state.busy}>
      <h2 id=${id}>${title}</h2>
      ${children}
      ${state.problem && html`<${Notice} tone="bad">${state.problem}<//>`}
      <div class="actions">
        ${
          state.busy
            ? html`<span class="quiet" role="status">Sent, and waiting for usher…</span>`
            : html`<button type="button" class="button" onClick=${onClose}>Cancel</button>`
        }
        <button class=${danger ? "button danger" : "button primary"} aria-disabled=${state.busy || waits}>${confirm}</button>
      </div>
    </form>
  <//>`;
}
