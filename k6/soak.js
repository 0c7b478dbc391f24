// Everything at once, for long. The last third is judged alone, so that a good start cannot hide a slow decline.
import { P99, RATE, runLength } from "./lib/config.js";
import { steady, suite } from "./lib/options.js";

export { setup, teardown } from "./lib/environment.js";
export { match } from "./lib/match.js";
export { party, race } from "./lib/players.js";
export { server } from "./lib/servers.js";

const third = Math.floor(runLength("10m") / 3);
const length = 3 * third;

export const options = suite(
  length,
  {
    early: steady("party", RATE, 2 * third),
    late: steady("party", RATE, third, { after: 2 * third }),
    races: steady("race", Math.ceil(RATE / 10), length),
    matches: steady("match", Math.ceil(RATE / 10), length),
  },
  { "name:beat": P99, "name:reserve,scenario:early": P99, "name:reserve,scenario:late": P99 },
);
