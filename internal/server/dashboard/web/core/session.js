/** @import { Key, Role } from "./types.js" */
import { ApiError, call, contact, messageOf, sendKey } from "./api.js";
import { Store } from "./store.js";

const STORED = "usher.key";
const RETRY_MS = 2000;

/** @typedef {{key?: string, caller?: Key, problem?: string}} Session A key with no caller is being checked. */
export const session = new Store(/** @type {Session} */ ({}));

/** The roles that may take each action. The API decides; this only hides what it would refuse. */
const ROLES = {
  read: ["viewer", "matchmaker", "admin"],
  /** Delete, suspend and wake rooms. */
  rooms: ["matchmaker", "admin"],
  admin: ["admin"],
};

/** @param {keyof typeof ROLES} action */
export const may = (action) => ROLES[action].includes(session.value.caller?.role ?? "");

/**
 * Checks a key and keeps it: for this tab, or in the browser until signing out.
 * @param {string} key
 * @param {Storage} storage
 */
export async function signIn(key, storage) {
  if (!/^[ -~]+$/.test(key)) return signOut("That is not a key: it has characters that no key has.");
  const attempt = { key, problem: session.value.key === key ? session.value.problem : undefined };
  session.set(attempt);
  sendKey(key);
  try {
    /** @type {Key} */
    const caller = await call("GET", "/keys/self");
    if (session.value !== attempt) return;
    if (!ROLES.read.includes(caller.role)) {
      return signOut(`A key with the role ${caller.role} cannot read rooms. Use a viewer, matchmaker or admin key.`);
    }
    forget();
    storage.setItem(STORED, key);
    session.set({ key, caller });
  } catch (error) {
    if (session.value !== attempt) return;
    if (error instanceof ApiError && error.code !== "unavailable") {
      return signOut(error.code === "unauthorized" ? "That key is unknown, or was revoked." : error.message);
    }
    const waiting = { key, problem: `${messageOf(error)} Trying again…` };
    session.set(waiting);
    setTimeout(() => session.value === waiting && signIn(key, storage), RETRY_MS);
  }
}

function forget() {
  sessionStorage.removeItem(STORED);
  localStorage.removeItem(STORED);
}

/** @param {string} [problem] why, if the user did not ask for it */
export function signOut(problem) {
  forget();
  sendKey("");
  contact.set("ok");
  session.set({ problem });
}

/** Takes the key from a link, now and whenever one is opened in this tab, or else the one that was kept. */
export function signInFromLink() {
  const take = () => {
    const link = /^#key=(.+)$/.exec(location.hash)?.[1];
    if (!link) return false;
    history.replaceState(null, "", location.pathname + location.search);
    signIn(new URLSearchParams(`key=${link.replaceAll("+", "%2B")}`).get("key") ?? "", sessionStorage);
    return true;
  };
  addEventListener("hashchange", take);
  const storage = [sessionStorage, localStorage].find((kept) => kept.getItem(STORED));
  if (!take() && storage) signIn(storage.getItem(STORED) ?? "", storage);
}

/**
 * Reports whether the caller reaches all that another key does, which it must to act on that key's machine.
 * @param {{env?: string, fleet?: string}} other
 */
export function covers(other) {
  const { env, fleet } = session.value.caller ?? {};
  return (!env || env === other.env) && (!fleet || fleet === other.fleet);
}
