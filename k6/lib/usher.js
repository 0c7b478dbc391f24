// Calls to usher. Each is tagged with a fixed name, so that no room or player makes a time series.
import http from "k6/http";

/**
 * @typedef {object} Room A room as usher shows it. Only a single room has a roster.
 * @property {string} name
 * @property {string} instance
 * @property {string} session
 * @property {string} region
 * @property {string} placement
 * @property {string} heartbeat
 * @property {string} studio_state
 * @property {number} capacity
 * @property {number} players
 * @property {number} held
 * @property {Record<string, string>} attributes
 * @property {{host: string, port: number}} connect
 * @property {{player: string, seat: string}[]} [roster]
 *
 * @typedef {{id: string, room: Room, tickets: {player: string, ticket: string}[]}} Reservation
 * @typedef {{errors: unknown[], commands: {room: string, do: string, player?: string}[]}} BeatReply
 * @typedef {{env: string, name: string}} Fleet
 * @typedef {{name: string, method: string, path: string, body?: object, expect: number[]}} Call
 */

/**
 * The body is there only if the status is a success that the call expects.
 * @template T
 * @typedef {{ok: boolean, status: number, body?: T, problem: string}} Reply
 */

export const BASE_URL = (__ENV.USHER_URL ?? "").replace(/\/+$/, "");

const headers = { Authorization: `Bearer ${__ENV.USHER_KEY}`, "Content-Type": "application/json" };

/** @param {Call} call */
function request({ name, method, path, body, expect }) {
  const params = { headers, tags: { name }, responseCallback: http.expectedStatuses(...expect) };
  return { method, url: BASE_URL + path, body: body ? JSON.stringify(body) : null, params };
}

/** @param {Call} call @param {import("k6/http").Response} response @returns {Reply<any>} */
function reply(call, { status, body, error }) {
  const ok = call.expect.includes(status);
  const text = String(body ?? "");
  const problem = `${call.method} ${call.path}: ${status ? `${status} ${text.slice(0, 200).trim()}` : error}`;
  try {
    return { ok, status, problem, body: ok && status < 300 && text ? JSON.parse(text) : undefined };
  } catch {
    return { ok: false, status, problem };
  }
}

/** @param {Call} call */
export function send(call) {
  const { method, url, body, params } = request(call);
  return reply(call, http.request(method, url, body, params));
}

/** Sends calls at the same time. @param {Call[]} calls */
export function sendAll(calls) {
  return http.batch(calls.map(request)).map((response, i) => reply(/** @type {Call} */ (calls[i]), response));
}

/** Returns a reply's body, or throws the cause. @template T @param {Reply<T>} reply */
export function must({ ok, body, problem }) {
  if (!ok) throw new Error(problem);
  return /** @type {T} */ (body);
}

/** Reads a list a page at a time. @param {string} name @param {string} path with a query, if only its "?" */
export function* pages(name, path) {
  let cursor = "";
  do {
    const query = `limit=1000${cursor && `&cursor=${encodeURIComponent(cursor)}`}`;
    const page = must(send({ name, method: "GET", path: path + query, expect: [200] }));
    yield page;
    cursor = page.next_cursor;
  } while (cursor);
}

/** @param {Fleet} fleet */
export const pathOf = (fleet) => `/v1/envs/${fleet.env}/fleets/${fleet.name}`;

/** @param {string} name @param {Fleet} fleet @returns {Generator<{rooms: Room[]}>} */
export const roomPages = (name, fleet) => pages(name, `/v1/envs/${fleet.env}/rooms?fleet=${fleet.name}&sort=name&`);

/** @param {Fleet} fleet @param {object} body @returns {Call} */
export function beatCall(fleet, body, name = "beat") {
  return { name, method: "POST", path: `${pathOf(fleet)}/heartbeat`, body, expect: [200] };
}

/** @param {Fleet} fleet @param {object} body @returns {Call} */
export function reserveCall(fleet, body, expect = [201]) {
  return { name: "reserve", method: "POST", path: `${pathOf(fleet)}/reservations`, body, expect };
}

/** @param {Fleet} fleet @param {object} body @returns {BeatReply} */
export const beat = (fleet, body) => must(send(beatCall(fleet, body)));

/** @param {Fleet} fleet @param {object} body @returns {Reservation} */
export const reserve = (fleet, body) => must(send(reserveCall(fleet, body)));

/** @param {Fleet} fleet @param {string} room @param {string} ticket @returns {{player: string}} */
export function admit(fleet, room, ticket) {
  const path = `${pathOf(fleet)}/rooms/${room}/admit`;
  return must(send({ name: "admit", method: "POST", path, body: { ticket }, expect: [200] }));
}

/** Returns nothing if there is no such room. @param {Fleet} fleet @param {string} room @returns {Room | undefined} */
export function readRoom(fleet, room) {
  return must(send({ name: "read", method: "GET", path: `${pathOf(fleet)}/rooms/${room}`, expect: [200, 404] }));
}

/** @param {Fleet} fleet @param {string} room @param {string} player */
export function freeSeat(fleet, room, player) {
  must(send({ name: "free", method: "DELETE", path: `${pathOf(fleet)}/rooms/${room}/seats/${player}`, expect: [204] }));
}

/** @param {Fleet} fleet @param {string} room */
export function closeRoom(fleet, room) {
  must(send({ name: "close", method: "DELETE", path: `${pathOf(fleet)}/rooms/${room}`, expect: [202] }));
}

/** @param {string} name @param {Fleet} fleet @param {object} body */
export function configure(name, fleet, body) {
  must(send({ name, method: "PATCH", path: pathOf(fleet), body, expect: [200] }));
}
