// Parties find rooms while the servers beat, and players race for the last seats of others.
import { P99, RATE, runLength } from "./lib/config.js";
import { steady, suite } from "./lib/options.js";

export { setup, teardown } from "./lib/environment.js";
export { party, race } from "./lib/players.js";
export { server } from "./lib/servers.js";

const length = runLength();

export const options = suite(
  length,
  { parties: steady("party", RATE, length), races: steady("race", Math.ceil(RATE / 10), length) },
  { "name:beat": P99, "name:reserve,scenario:parties": P99, "name:reserve,scenario:races": P99, "name:admit": P99 },
);
