/** @import { Key } from "../../core/types.js" */
import { useEffect, useId, useRef } from "preact/hooks";
import { html } from "../../core/html.js";
import { session } from "../../core/session.js";
import { Store, useStore } from "../../core/store.js";
import { Copyable } from "../../parts/copy.js";
import { Icon } from "../../parts/icon.js";
import { reach } from "./roles.js";

/** @typedef {Key & {key: string}} NewKey */

// Kept outside the page, so that a look at another loses no secret, and in memory, so that none reaches the disk.
const shown = new Store(/** @type {NewKey[]} */ ([]));
session.listen(() => shown.set([]));

/** @param {NewKey} made */
export const showSecret = (made) => shown.set([made, ...shown.value]);

/** @param {string} id */
export const forgetSecret = (id) => shown.set(shown.value.filter((made) => made.id !== id));

/** @param {{made: NewKey}} props */
function Secret({ made }) {
  const id = useId();
  const panel = useRef(/** @type {HTMLElement | null} */ (null));
  useEffect(() => panel.current?.focus(), []);
  function dismiss() {
    document.querySelector("main")?.focus();
    forgetSecret(made.id);
  }
  return html`<section ref=${panel} class="card new-secret" tabindex="-1" aria-labelledby=${id}>
    <span class="mark good"><${Icon} name="key" /></span>
    <div>
      <h2 id=${id}>Copy the key for <bdi>${made.name}</bdi></h2>
      <p class="quiet">It has the role ${made.role}, for ${reach(made)}.</p>
    </div>
    <div class="command"><${Copyable} text=${made.key} what="key" /></div>
    <div class="closing">
      <p class="quiet">usher keeps only its hash. Once you dismiss this or reload the tab, it cannot be shown again.</p>
      <button class="button" onClick=${dismiss}>Dismiss</button>
    </div>
  </section>`;
}

/** The secrets of the keys that were made in this tab, each until it is dismissed. */
export const Secrets = () => useStore(shown).map((made) => html`<${Secret} key=${made.id} made=${made} />`);
