// Rooms open, fill, close and end, beside those that stand.
import { P99, RATE, runLength } from "./lib/config.js";
import { steady, suite } from "./lib/options.js";

export { setup, teardown } from "./lib/environment.js";
export { match } from "./lib/match.js";
export { server } from "./lib/servers.js";

const length = runLength();

export const options = suite(
  length,
  { matches: steady("match", RATE, length) },
  { "name:beat,scenario:matches": P99, "name:reserve": P99, "name:read": P99, "name:close": P99 },
);
