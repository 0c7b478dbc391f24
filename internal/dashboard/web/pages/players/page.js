import { html } from "../../core/html.js";
import { PageHead } from "../../parts/page.js";

export const PlayersPage = () => html`<${PageHead} title="Players" />`;
