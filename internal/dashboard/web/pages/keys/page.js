import { html } from "../../core/html.js";
import { PageHead } from "../../parts/page.js";

export const KeysPage = () => html`<${PageHead} title="Keys" />`;
