import { html } from "../../core/html.js";
import { PageHead } from "../../parts/page.js";

export const ServersPage = () => html`<${PageHead} title="Servers" />`;
