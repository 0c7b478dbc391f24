// What matchmakers do.
import exec from "k6/execution";
import { ROOMS } from "./config.js";
import { CAPACITY, modeOf, REGIONS } from "./servers.js";
import { admit, beat, freeSeat, must, readRoom, reserve, reserveCall, sendAll } from "./usher.js";
import { checked, verify } from "./verify.js";

/** @typedef {import("./environment.js").Run} Run */

/** A name that no other iteration of the run has. */
export const uniqueName = () => `${exec.scenario.name}-${exec.scenario.iterationInTest}`;

/** A party of one or two finds a standing room, is admitted, and leaves. */
export const party = checked((/** @type {Run} */ { standing }) => {
  const turn = exec.scenario.iterationInTest;
  const players = (turn % 3 ? ["a"] : ["a", "b"]).map((member) => `${uniqueName()}-${member}`);
  const mode = modeOf(turn % ROOMS);
  const regions = [...REGIONS.slice(turn % REGIONS.length), ...REGIONS.slice(0, turn % REGIONS.length)];

  const { room, tickets } = reserve(standing, { players, regions, attributes: { mode } });
  verify("a party gets the kind of room that it asked for", room.attributes.mode === mode, room);
  const admitted = tickets.map(({ ticket }) => admit(standing, room.name, ticket).player);
  verify("each ticket admits its player", admitted.join() === players.join(), { players, admitted });

  const shown = readRoom(standing, room.name);
  const seated = shown?.roster?.map(({ player }) => player) ?? [];
  const allSeated = players.every((player) => seated.includes(player));
  verify("an admitted player is in the room", allSeated, { players, seated });
  verify("no seat is sold twice", seated.length + (shown?.held ?? 0) <= CAPACITY, shown);

  for (const player of players) freeSeat(standing, room.name, player);
});

const SEATS = 3;
const RACERS = 6;

/** More players than fit search for one new room at once. The seats are counted here, and not by usher. */
export const race = checked((/** @type {Run} */ { passing }) => {
  const name = uniqueName();
  const attributes = { race: name };
  const room = { name, session: name, capacity: SEATS, attributes };
  beat(passing, { instance: name, rooms: [room] });

  const bodies = Array.from({ length: RACERS }, (_, i) => ({ players: [`${name}-${i}`], attributes }));
  const replies = sendAll(bodies.map((body) => reserveCall(passing, body, [201, 409])));
  const given = replies.map(must).filter(Boolean).length;
  verify("no seat is sold twice", given <= SEATS, { room: name, seats: SEATS, given });
  verify("nobody is refused while a seat is free", given >= SEATS, { room: name, seats: SEATS, given });

  beat(passing, { instance: name, rooms: [{ ...room, phase: "ended" }] });
});
