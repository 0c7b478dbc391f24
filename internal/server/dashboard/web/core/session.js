/** @import { Key } from "./types.js" */
import { ApiError, call, contact, messageOf, OWN_PAGE, sendKey } from "./api.js";
import { go } from "./route.js";
import { Store } from "./store.js";

const STORED = "usher.key";
const RETRY_MS = 2000;

/** @typedef {{key?: string, caller?: Key, problem?: string}} Session A key with no caller is being checked. It is "" for a person's session. */
export const session = new Store(/** @type {Session} */ ({}));

/** Where signing in through the studio's provider begins, if there is one. */
export const provider = new Store("");

/** The roles that may take each action, beside an admin. The API decides; this only hides what it would refuse. */
const ROLES = {
  read: ["viewer", "matchmaker", "moderator", "deployer"],
  /** Create, suspend and wake rooms, and free seats. */
  rooms: ["matchmaker"],
  close: ["matchmaker", "moderator"],
  moderate: ["moderator"],
  deploy: ["deployer"],
  admin: [],
};

/** @param {keyof typeof ROLES} action */
export const may = (action, caller = session.value.caller) => ["admin", ...ROLES[action]].includes(caller?.role ?? "");

/**
 * Checks a key and keeps it: for this tab, or in the browser until signing out.
 * @param {string} key "" for a person's session, which needs no keeping
 * @param {Storage} [storage]
 */
export async function signIn(key, storage) {
  /** A key that is refused takes no other with it. @param {string} problem */
  const refuse = (problem) => {
    if (storage?.getItem(STORED) === key) storage.removeItem(STORED);
    leave(problem);
  };
  if (storage && !/^[ -~]+$/.test(key)) return refuse("That is not a key: it has characters that no key has.");
  const attempt = { key, problem: session.value.key === key ? session.value.problem : undefined };
  session.set(attempt);
  sendKey(key);
  try {
    /** @type {Key} */
    const caller = await call("GET", "/keys/self");
    if (session.value !== attempt) return;
    if (!may("read", caller))
      return refuse(`A key with the role ${caller.role} cannot read rooms. Use one that can, such as a viewer's.`);
    sessionStorage.removeItem(STORED);
    storage?.setItem(STORED, key);
    session.set({ key, caller });
  } catch (error) {
    if (session.value !== attempt) return;
    if (error instanceof ApiError && error.code !== "unavailable") {
      const unknown = key ? "That key is unknown, or was revoked, or has expired." : "Your session has ended.";
      return refuse(error.code === "unauthorized" ? unknown : error.message);
    }
    const waiting = { key, problem: `${messageOf(error)} Trying again…` };
    session.set(waiting);
    setTimeout(() => session.value === waiting && signIn(key, storage), RETRY_MS);
  }
}

/** @param {string} [problem] */
function leave(problem) {
  sessionStorage.removeItem(STORED);
  sendKey("");
  contact.set("ok");
  session.set({ problem });
}

const tabs = new BroadcastChannel(STORED);
tabs.onmessage = () => leave("You signed out in another tab.");

/** Signs every tab out. @param {string} [problem] why, if the user did not ask for it */
export async function signOut(problem) {
  localStorage.removeItem(STORED);
  tabs.postMessage("");
  const ended =
    !provider.value || (await fetch("sign-in", { method: "DELETE", headers: OWN_PAGE }).catch(() => null))?.ok;
  leave(ended ? problem : "usher does not answer, so your session is not ended. Reload later, and sign out again.");
}

/** Leaves a key or session that no longer works, and no other. */
export function signInAgain() {
  if (localStorage.getItem(STORED) === session.value.key) localStorage.removeItem(STORED);
  leave();
}

/** Takes the key from a link, now and whenever one is opened in this tab; or else the one that was kept; or else a person's session. */
export async function resume() {
  /** @param {string} address */
  const take = (address) => {
    const link = /^#key=(.+)$/.exec(new URL(address).hash)?.[1];
    if (!link) return false;
    go("#/rooms", { replace: true });
    signIn(new URLSearchParams(`key=${link.replaceAll("+", "%2B")}`).get("key") ?? "", sessionStorage);
    return true;
  };
  addEventListener("hashchange", (event) => take(event.newURL));
  const storage = [sessionStorage, localStorage].find((kept) => kept.getItem(STORED));
  if (!take(location.href) && storage) signIn(storage.getItem(STORED) ?? "", storage);

  /** @type {{start?: string, has_session?: boolean, problem?: string}} */
  const status = await fetch("sign-in", { headers: OWN_PAGE })
    .then((reply) => reply.json())
    .catch(() => ({}));
  provider.set(status.start ?? "");
  if (session.value.key || session.value.problem) return;
  if (status.problem) session.set({ problem: `You were not signed in: ${status.problem}` });
  else if (status.has_session) signIn("");
}

/**
 * Reports whether the caller reaches all that another key does, which it must to act on that key's machine.
 * @param {{env?: string, fleet?: string}} other
 */
export function covers(other) {
  const { env, fleet } = session.value.caller ?? {};
  return (!env || env === other.env) && (!fleet || fleet === other.fleet);
}
