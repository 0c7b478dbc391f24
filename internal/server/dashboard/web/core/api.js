import { Store } from "./store.js";

const PATIENCE_MS = 15_000;
const RETRIES_MS = [300, 1000, 2000];

/** Whether usher answers, and takes the key. @type {Store<"ok" | "away" | "revoked">} */
export const contact = new Store(/** @type {"ok" | "away" | "revoked"} */ ("ok"));

/** A refusal with usher's code, or with the code "unavailable" when there was no answer. */
export class ApiError extends Error {
  /**
   * @param {string} code
   * @param {string} message
   */
  constructor(code, message) {
    super(message);
    this.code = code;
  }
}

/** @param {unknown} error */
export const messageOf = (error) => (error instanceof Error ? error.message : String(error));

let key = "";

/** With no key, the browser's session is used. @param {string} secret */
export function sendKey(secret) {
  key = secret;
}

/**
 * A template for a path, in which each value is one segment.
 * @param {TemplateStringsArray} strings
 * @param {...(string | number)} values
 */
export function path(strings, ...values) {
  const segments = values.map((value) => {
    // A browser resolves dots even when they are encoded, and the request would reach another route.
    if (value === "" || value === "." || value === "..") {
      throw new ApiError("invalid_request", `A browser cannot put "${value}" in a URL. Use the command line for this.`);
    }
    return encodeURIComponent(value);
  });
  return String.raw({ raw: strings }, ...segments);
}

/**
 * @typedef {object} Request
 * @property {Record<string, string | number | boolean | undefined>} [query]
 * @property {unknown} [body] text is JSON already
 * @property {AbortSignal} [signal]
 * @property {boolean} [viaAgent] an agent has to answer it
 * @property {boolean} [noRetry] usher cannot tell a second attempt from the first
 * @property {string} [idempotencyKey]
 */

/** usher takes a session's cookie only with this header, which a page of another site cannot send. */
export const OWN_PAGE = { "Usher-Dashboard": "1" };

/**
 * Makes a request, and returns a successful response whose body is unread. It has no time limit.
 * @param {string} method
 * @param {string} route the path after /v1
 * @param {Request} [request]
 */
export async function open(method, route, { query = {}, body, signal, viaAgent, idempotencyKey } = {}) {
  const url = new URL(`../v1${route}`, location.href);
  for (const [name, value] of Object.entries(query)) {
    if (value !== undefined && value !== "") url.searchParams.set(name, String(value));
  }
  const headers = new Headers(key ? { Authorization: `Bearer ${key}` } : OWN_PAGE);
  if (idempotencyKey) headers.set("Idempotency-Key", idempotencyKey);
  let response;
  try {
    response = await fetch(url, {
      method,
      headers,
      body: typeof body === "string" ? body : JSON.stringify(body),
      signal,
      cache: "no-store",
    });
  } catch (error) {
    if (signal?.aborted && signal.reason?.name !== "TimeoutError") throw error;
    contact.set("away");
    throw new ApiError("unavailable", "usher does not answer.");
  }
  if (response.ok) {
    contact.set("ok");
    return response;
  }
  // What is not usher's own refusal comes from a proxy that cannot reach it.
  const refusal = await response.json().catch(() => null);
  const code = refusal?.code ?? "unavailable";
  // What an agent has to answer can be unavailable while usher is well.
  const isAway = code === "unavailable" && !(viaAgent && refusal);
  contact.set(code === "unauthorized" ? "revoked" : isAway ? "away" : "ok");
  throw new ApiError(code, refusal?.message ?? `usher does not answer (${response.status}).`);
}

/**
 * @param {string} method
 * @param {string} route
 * @param {Request} request
 */
async function attempt(method, route, request) {
  const signal = AbortSignal.any([AbortSignal.timeout(PATIENCE_MS), ...(request.signal ? [request.signal] : [])]);
  const text = await (await open(method, route, { ...request, signal })).text();
  return text ? JSON.parse(text) : undefined;
}

/**
 * Makes a request, and returns its JSON, if it has any. A change is sent again until its outcome is known.
 * @param {string} method
 * @param {string} route the path after /v1
 * @param {Request} [request]
 * @returns {Promise<any>}
 */
export const call = (method, route, request = {}) => (method === "GET" ? attempt : change)(method, route, request);

/** The last change whose outcome is not known. If the user asks for it again, it keeps its idempotency key. */
let unsure = { what: "", idempotencyKey: "" };

/**
 * @param {string} method
 * @param {string} route
 * @param {Request} request
 */
export async function change(method, route, request) {
  const what = JSON.stringify([method, route, request.query, request.body]);
  const idempotencyKey =
    unsure.what === what ? unsure.idempotencyKey : crypto.getRandomValues(new Uint32Array(4)).join("-");
  unsure = { what: "", idempotencyKey: "" };
  for (const pauses = request.noRetry ? [] : [...RETRIES_MS]; ; ) {
    try {
      return await attempt(method, route, { ...request, idempotencyKey });
    } catch (error) {
      if (error instanceof ApiError && error.code !== "unavailable") throw error;
      if (pauses.length === 0) {
        unsure = request.noRetry ? unsure : { what, idempotencyKey };
        const cause = error instanceof ApiError ? error.message.replace(/\.?$/, ".") : "The answer broke off.";
        throw new ApiError("unavailable", `${cause} It is not known whether this was done.`);
      }
    }
    await new Promise((done) => setTimeout(done, pauses.shift()));
  }
}
