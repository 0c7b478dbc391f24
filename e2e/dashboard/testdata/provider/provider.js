// An OpenID Connect provider on loopback. Its arguments are its port and usher's redirect URI.
import { createServer } from "node:http";
import Provider from "oidc-provider";

const [port, redirect] = process.argv.slice(2);
const GROUPS = { mod: ["everyone", "support"], guest: ["everyone"], lead: ["ops"] };

const provider = new Provider(`http://127.0.0.1:${port}`, {
  clients: [{ client_id: "usher", client_secret: "the-client-secret", redirect_uris: [redirect] }],
  claims: { openid: ["sub"], email: ["email", "email_verified"], groups: ["groups"] },
  features: { devInteractions: { enabled: false } },
  findAccount: (_, sub) => ({
    accountId: sub,
    claims: () => ({ sub, email: `${sub}@studio.example`, email_verified: true, groups: GROUPS[sub] }),
  }),
});
const answer = provider.callback();

// Its login page has a link for each account.
createServer(async (request, response) => {
  const { pathname, searchParams } = new URL(request.url, provider.issuer);
  const accountId = searchParams.get("as");
  if (!pathname.startsWith("/interaction/")) return answer(request, response);
  if (!accountId) {
    const links = Object.keys(GROUPS).map((name) => `<p><a href="?as=${name}">${name}</a></p>`);
    return response.setHeader("Content-Type", "text/html").end(`<link rel="icon" href="data:,">${links.join("")}`);
  }
  const { params } = await provider.interactionDetails(request, response);
  const grant = new provider.Grant({ accountId, clientId: params.client_id });
  grant.addOIDCScope(params.scope);
  await provider.interactionFinished(request, response, {
    login: { accountId },
    consent: { grantId: await grant.save() },
  });
}).listen(port, "127.0.0.1");
