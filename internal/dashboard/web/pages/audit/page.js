import { html } from "../../core/html.js";
import { PageHead } from "../../parts/page.js";

export const AuditPage = () => html`<${PageHead} title="Audit log" />`;
