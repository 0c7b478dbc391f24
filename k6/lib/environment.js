// A run's own environment: made in setup, and judged and removed in teardown.
import { sleep } from "k6";
import exec from "k6/execution";
import { INTERVAL, P99, ROOMS } from "./config.js";
import { beatOf, isAsSent, SERVERS } from "./servers.js";
import { BASE_URL, beatCall, configure, must, pages, pathOf, roomPages, send, sendAll } from "./usher.js";
import { checked, verify } from "./verify.js";

/**
 * @typedef {import("./usher.js").Fleet} Fleet
 * @typedef {object} Run
 * @property {Fleet} standing has ROOMS rooms from start to end
 * @property {Fleet} passing has the rooms that last for one iteration
 */

const HOUR = 3_600_000;
const UNHURRIED = { stale_after_ms: HOUR, remove_after_ms: HOUR };
const AT_ONCE = 6;

/** Says why no load can be sent, if that is so. It writes nothing. */
function obstacle() {
  if (!/^https?:\/\/[^\s@?#]+$/.test(BASE_URL)) {
    return "USHER_URL: give usher's address, such as http://127.0.0.1:8470, with no password or query";
  }
  if (!__ENV.USHER_KEY) return "USHER_KEY: give an admin key";
  const { status, body, problem } = send({ name: "setup", method: "GET", path: "/v1/keys/self", expect: [200] });
  if (status === 401) return `USHER_KEY: the usher at ${BASE_URL} does not know this key`;
  if (!body?.role) return `USHER_URL: no usher answers at ${BASE_URL} (${problem})`;
  if (body.role !== "admin") return `USHER_KEY: a ${body.role} key cannot make and delete fleets; give an admin key`;
  if (body.env) return `USHER_KEY: this key is only for the environment ${body.env}, and a run makes its own`;
  return "";
}

/** @param {Run} run */
function populate({ standing, passing }) {
  // The usual three intervals, and the time that a beat is allowed to take.
  const stale = 3 * INTERVAL + P99;
  const seats = { hold_ms: HOUR, admit_ms: HOUR };
  const windows = { beat_interval_ms: INTERVAL, stale_after_ms: stale, remove_after_ms: 2 * stale };
  configure("setup", standing, { ...windows, ...seats });
  configure("setup", passing, { ...UNHURRIED, ...seats });
  for (let first = 0; first < SERVERS; first += AT_ONCE) {
    const servers = Array.from({ length: Math.min(AT_ONCE, SERVERS - first) }, (_, i) => first + i);
    sendAll(servers.map((server) => beatCall(standing, beatOf(server, 0), "setup"))).forEach(must);
  }
}

const audit = checked((/** @type {Run} */ { standing, passing }) => {
  // The beats have stopped, and reading many rooms takes a while.
  configure("teardown", standing, UNHURRIED);

  const present = new Set();
  let wrong;
  for (const { rooms } of roomPages("teardown", standing)) {
    for (const room of rooms) {
      if (isAsSent(room)) present.add(room.name);
      else wrong = room;
    }
  }
  verify("rooms are present as sent", present.size === ROOMS && !wrong, { sent: ROOMS, present: present.size, wrong });

  // A later beat heals a room, so only the events tell of one that was stale for a moment.
  let lapse;
  for (const { events } of pages("teardown", `${pathOf(standing)}/events?`)) {
    lapse ??= events.find((/** @type {{type: string}} */ { type }) => ["room.stale", "room.removed"].includes(type));
  }
  verify("no room is stale", !lapse, lapse);

  const [left] = [...roomPages("teardown", passing)].flatMap(({ rooms }) => rooms);
  verify("no ended room is left", !left, left);
});

/** Ends a fleet's rooms as their servers would. @param {Fleet} fleet */
function endRooms(fleet) {
  /** @type {Map<string, object[]>} */
  const reports = new Map();
  for (const { rooms } of roomPages("teardown", fleet)) {
    for (const { instance, name, session } of rooms) {
      if (!reports.has(instance)) reports.set(instance, []);
      reports.get(instance)?.push({ name, session, phase: "ended" });
    }
  }
  sendAll([...reports].map(([instance, rooms]) => beatCall(fleet, { instance, rooms }, "teardown"))).forEach(must);
}

/** @param {Fleet} fleet */
function remove(fleet) {
  // A list may be a little old, and so miss a room.
  for (let tries = 0; tries < 10; tries++) {
    endRooms(fleet);
    const reply = send({ name: "teardown", method: "DELETE", path: pathOf(fleet), expect: [204, 409] });
    must(reply);
    if (reply.status === 204) return;
    sleep(1);
  }
  throw new Error(`${pathOf(fleet)} still has rooms`);
}

/** @param {Run} run */
function cleanUp(run) {
  for (const fleet of Object.values(run)) {
    try {
      remove(fleet);
    } catch (error) {
      verify("the run's fleets are deleted", false, `${fleet.env}/${fleet.name}: ${error}`);
    }
  }
}

/** @returns {Run} */
export function setup() {
  const cause = obstacle();
  if (cause) exec.test.abort(cause);

  const env = `k6-${crypto.randomUUID().slice(0, 13)}`;
  const run = { standing: { env, name: "standing" }, passing: { env, name: "passing" } };
  console.log(`making ${ROOMS} rooms in the environment ${env} of ${BASE_URL}`);
  try {
    populate(run);
  } catch (error) {
    cleanUp(run); // k6 runs no teardown after a failed setup
    exec.test.abort(String(error));
  }
  return run;
}

/** @param {Run} run */
export function teardown(run) {
  audit(run);
  cleanUp(run);
}
