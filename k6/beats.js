// Game servers beat for their rooms, and one report in ten has changed.
import { P99, runLength } from "./lib/config.js";
import { suite } from "./lib/options.js";

export { setup, teardown } from "./lib/environment.js";
export { server } from "./lib/servers.js";

export const options = suite(runLength(), {}, { "name:beat": P99 });
