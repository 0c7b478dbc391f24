/** @import { Env, Key } from "./core/types.js" */
import { useEffect, useLayoutEffect } from "preact/hooks";
import { call, contact } from "./core/api.js";
import { number, timeOfDay } from "./core/format.js";
import { classes, fieldValue, html } from "./core/html.js";
import { live, updatedAt, usePoll } from "./core/poll.js";
import { go, href, route, setParams } from "./core/route.js";
import { may, signOut } from "./core/session.js";
import { useStore } from "./core/store.js";
import { AuditPage } from "./pages/audit/page.js";
import { KeysPage } from "./pages/keys/page.js";
import { PlayersPage } from "./pages/players/page.js";
import { RoomsPage } from "./pages/rooms/page.js";
import { ServersPage } from "./pages/servers/page.js";
import { Icon } from "./parts/icon.js";
import { OutageNotice, Toasts } from "./parts/notice.js";
import { Empty, PageHead } from "./parts/page.js";

const PAGES = /** @type {const} */ ([
  { name: "rooms", title: "Game Rooms", icon: "rooms", needs: "read", view: RoomsPage },
  { name: "servers", title: "Servers", icon: "server", needs: "read", view: ServersPage },
  { name: "players", title: "Players", icon: "players", needs: "read", view: PlayersPage },
  { name: "audit", title: "Audit log", icon: "audit", needs: "admin", view: AuditPage },
  { name: "keys", title: "Keys", icon: "key", needs: "admin", view: KeysPage },
]);

/** @param {{caller: Key}} props */
export function Frame({ caller }) {
  const { page, params } = useStore(route);
  const isOld = useStore(contact) !== "ok";
  const env = caller.env || params.env || "dev";
  /** @type {Env[] | undefined} */
  const envs = usePoll("envs", (signal) => call("GET", "/envs", { signal })).data?.envs;
  const rooms = envs && (envs.find(({ name }) => name === env)?.rooms ?? 0);
  const pages = PAGES.filter(({ needs }) => may(needs));
  const shown = pages.find(({ name }) => name === page);
  // An address that is copied must mean the same to a key with another reach.
  useLayoutEffect(() => void (params.env || setParams({ env }, { replace: true })), [params, env]);
  useEffect(() => {
    document.title = `${shown?.title ?? "Not found"} · ${env} · usher`;
  }, [shown, env]);

  return html`<div class="frame">
    <button class="button skip" onClick=${() => document.querySelector("main")?.focus()}>Skip to the content</button>
    <header class="top-bar">
      <a class="brand" href=${href("rooms")}><img src="logo.svg" alt="" width="26" height="26" />usher</a>
      <${EnvPicker} env=${env} page=${page} names=${caller.env ? [] : ["dev", ...(envs ?? []).map(({ name }) => name)]} />
      <${LiveSwitch} />
      <span class="caller" title=${caller.name}><span class="clip">${caller.name}</span><span class="tag">${caller.role}</span></span>
      <button class="icon-button" aria-label="Sign out" title="Sign out" onClick=${() => signOut()}><${Icon} name="leave" /></button>
    </header>
    <nav class="sidebar" aria-label="Pages">
      ${pages.map(
        ({
          name,
          title,
          icon,
        }) => html`<a key=${name} href=${href(name)} aria-current=${name === page ? "page" : undefined}>
          <${Icon} name=${icon} />${title}
          ${name === "rooms" && rooms !== undefined && html`<span class="tally">${number(rooms)}<span class="unseen"> live</span></span>`}
        </a>`,
      )}
    </nav>
    <main tabindex="-1" class=${classes(isOld && "old")}>
      <${OutageNotice} />
      ${
        params.env && params.env !== env
          ? html`<${OutOfReach} asked=${params.env} env=${env} />`
          : shown
            ? html`<${shown.view} key=${env} env=${env} params=${params} caller=${caller} />`
            : html`<${NotFound} />`
      }
    </main>
    <${Toasts} />
  </div>`;
}

/** @param {{env: string, page: string, names: string[]}} props */
function EnvPicker({ env, page, names }) {
  return html`<label class="env">
    <span>Environment</span>
    <select value=${env} onChange=${(/** @type {Event} */ event) => go(href(page, { env: fieldValue(event) }))}>
      ${[...new Set([env, ...names])].sort().map((name) => html`<option key=${name} value=${name}>${name}</option>`)}
    </select>
  </label>`;
}

function LiveSwitch() {
  const [isLive, at] = [useStore(live), useStore(updatedAt)];
  return html`<div class="refresh">
    ${at > 0 && html`<span class="quiet">Updated ${timeOfDay(at)}</span>`}
    <button class="switch" role="switch" aria-checked=${isLive} onClick=${() => live.set(!isLive)}>
      <span class="track"></span>${isLive ? "Live" : "Paused"}
    </button>
  </div>`;
}

/** @param {{asked: string, env: string}} props */
function OutOfReach({ asked, env }) {
  return html`<${PageHead} title="Another environment" />
    <div class="card">
      <${Empty} icon="lock" title=${`This link is for ${asked}, and you can see only ${env}`}>
        <a href=${href("rooms", { env })}>Go to Game Rooms in ${env}</a>
      <//>
    </div>`;
}

function NotFound() {
  return html`<${PageHead} title="No such page" />
    <div class="card">
      <${Empty} icon="search" title="There is no such page, or you may not see it">
        <a href=${href("rooms")}>Go to Game Rooms</a>
      <//>
    </div>`;
}
