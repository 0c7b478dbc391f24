/**
 * Keeps the keyboard's place when the element that has the focus goes, as the row of a room that has
 * ended does: the focus moves to the open panel, or else to the page's content.
 * @param {HTMLElement} root
 */
export function keepFocusWithin(root) {
  /** @type {Node | null} */
  let last = null;
  root.addEventListener("focusin", (event) => {
    last = /** @type {Node} */ (event.target);
  });
  new MutationObserver(() => {
    if (last && !last.isConnected && document.activeElement === document.body) {
      /** @type {HTMLElement | null} */
      const home = root.querySelector("dialog[open] .sheet-body") ?? root.querySelector("main[tabindex]");
      home?.focus({ preventScroll: true });
    }
  }).observe(root, { childList: true, subtree: true });
}
