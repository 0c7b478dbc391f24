// Parties suddenly come at ten times their rate. usher may slow down, but must stay right and recover at once.
import { P99, RATE, runLength } from "./lib/config.js";
import { staffed, steady, suite } from "./lib/options.js";

export { setup, teardown } from "./lib/environment.js";
export { party } from "./lib/players.js";
export { server } from "./lib/servers.js";

const PEAK = 10 * RATE;
const SLOWED = 5 * P99;
const tenth = Math.floor(runLength() / 30);
const third = 10 * tenth;

export const options = suite(
  3 * third,
  {
    before: steady("party", RATE, third),
    spike: {
      executor: "ramping-arrival-rate",
      startTime: `${third}ms`,
      startRate: RATE,
      stages: [
        { target: PEAK, duration: `${tenth}ms` },
        { target: PEAK, duration: `${8 * tenth}ms` },
        { target: RATE, duration: `${tenth}ms` },
      ],
      ...staffed("party", PEAK, third, SLOWED),
    },
    after: steady("party", RATE, third, { after: 2 * third }),
  },
  {
    "name:beat": SLOWED,
    "name:reserve,scenario:before": P99,
    "name:reserve,scenario:spike": SLOWED,
    "name:reserve,scenario:after": P99,
  },
);
