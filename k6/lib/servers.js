// Game servers whose rooms stand for the whole run. VUs share no memory, so a report follows from
// the room's number and the round alone, and any VU can send it or judge it.
import exec from "k6/execution";
import { ROOMS, ROOMS_PER_BEAT } from "./config.js";
import { beat, readRoom } from "./usher.js";
import { checked, verify } from "./verify.js";

export const SERVERS = Math.ceil(ROOMS / ROOMS_PER_BEAT);
export const REGIONS = ["eu-west", "us-east", "ap-south"];
export const CAPACITY = 8;

/** One report in this many changes, and one beat in this many is read back. */
const ONE_IN = 10;

/** @param {number} room */
const serverOf = (room) => Math.floor(room / ROOMS_PER_BEAT);
/** @param {number} server */
const identity = (server) => ({ instance: `server-${server}`, region: REGIONS[server % REGIONS.length] });
/** @param {number} room @param {number} round */
const revisionAt = (room, round) => Math.floor((round + (room % ONE_IN)) / ONE_IN);
/** @param {number} room */
export const modeOf = (room) => (room % 2 ? "ctf" : "deathmatch");

/** A change swaps a player and keeps their number, so only usher could overfill a room. @param {number} room @param {number} revision */
function report(room, revision) {
  return {
    name: `room-${room}`,
    session: "standing",
    capacity: CAPACITY,
    players: ["a", "b", "c", revision].map((seat) => `player-${room}-${seat}`),
    studio_state: String(revision),
    attributes: { mode: modeOf(room) },
    connect: { host: "203.0.113.7", port: 7000 + (room % ROOMS_PER_BEAT) },
  };
}

/** @param {number} server */
function roomsOf(server) {
  const first = server * ROOMS_PER_BEAT;
  return Array.from({ length: Math.min(ROOMS_PER_BEAT, ROOMS - first) }, (_, i) => first + i);
}

/** Round 0 makes the rooms. @param {number} server @param {number} round */
export function beatOf(server, round) {
  const rooms = roomsOf(server).map((room) => report(room, revisionAt(room, round)));
  return { ...identity(server), seq: round + 1, rooms };
}

/** Whether a room is one that its server sent, in this round or a later one. @param {import("./usher.js").Room} shown */
export function isAsSent(shown, round = 0) {
  const room = Number(shown.name.slice("room-".length));
  const revision = Number(shown.studio_state);
  const sent = { ...identity(serverOf(room)), ...report(room, revision) };
  const connected = shown.roster?.filter(({ seat }) => seat === "connected").map(({ player }) => player);
  return (
    room < ROOMS &&
    revision >= revisionAt(room, round) &&
    shown.instance === sent.instance &&
    shown.region === sent.region &&
    shown.session === sent.session &&
    shown.capacity === sent.capacity &&
    shown.attributes.mode === sent.attributes.mode &&
    shown.connect.port === sent.connect.port &&
    shown.players >= sent.players.length &&
    (!connected || connected.sort().join() === sent.players.sort().join())
  );
}

/** The next server in turn beats. */
export const server = checked((/** @type {import("./environment.js").Run} */ { standing }) => {
  const turn = exec.scenario.iterationInTest;
  const server = turn % SERVERS;
  const round = Math.floor(turn / SERVERS) + 1;

  const reply = beat(standing, beatOf(server, round));
  verify("every report is taken", reply.errors.length === 0, reply.errors[0]);
  verify("a standing room gets no command", reply.commands.length === 0, reply.commands[0]);
  if ((server + round) % ONE_IN !== 1) return;

  // A room that has just changed shows a lost write, where there is one.
  const rooms = roomsOf(server);
  const name = `room-${rooms.find((room) => (room + round) % ONE_IN === 0) ?? rooms[0]}`;
  const shown = readRoom(standing, name);
  verify("rooms are present as sent", !!shown && isAsSent(shown, round), shown ?? `${name} is missing`);
  verify("no room is stale", shown?.heartbeat !== "stale", shown);
});
