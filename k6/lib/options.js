// Scenarios and thresholds. All load arrives on a schedule, so a slow usher is sent no less of it.
import { INTERVAL, P99 } from "./config.js";
import { SERVERS } from "./servers.js";

/** @typedef {import("k6/options").Scenario} Scenario */

/** The most requests that an iteration sends one after another. */
const REQUESTS = { server: 2, party: 6, race: 3, match: 11 };

/**
 * Gives a scenario VUs enough for every request to take its limit, and for a pause of half a second. They are all made
 * beforehand, because k6 drops iterations while it makes more.
 * @param {keyof typeof REQUESTS} exec @param {number} perSecond @param {number} ms
 */
export function staffed(exec, perSecond, ms, limit = P99) {
  const busy = Math.max(REQUESTS[exec] * limit, 500);
  const preAllocatedVUs = Math.ceil((perSecond * Math.min(busy, ms)) / 1000) + 2;
  return { exec, preAllocatedVUs, gracefulStop: `${Math.max(busy, 30_000)}ms` };
}

/**
 * Starts an exported function `rate` times in each `per` ms.
 * @param {keyof typeof REQUESTS} exec @param {number} rate @param {number} ms
 * @returns {Scenario}
 */
export function steady(exec, rate, ms, { per = 1000, after = 0, limit = P99 } = {}) {
  return {
    executor: "constant-arrival-rate",
    rate,
    timeUnit: `${per}ms`,
    startTime: `${after}ms`,
    duration: `${ms}ms`,
    ...staffed(exec, (rate * 1000) / per, ms, limit),
  };
}

/**
 * Makes a suite's options. Every server beats once an interval beneath its scenarios.
 * @param {number} ms the suite's length
 * @param {Record<string, Scenario>} own its scenarios
 * @param {Record<string, number>} p99 the limit in ms for the requests with these tags
 * @returns {import("k6/options").Options}
 */
export function suite(ms, own, p99) {
  const servers = steady("server", SERVERS, ms, { per: INTERVAL, limit: p99["name:beat"] });
  const fast = Object.entries(p99).map(([tags, limit]) => [`http_req_duration{${tags}}`, [`p(99)<${limit}`]]);
  // A threshold on latency passes when nothing was sent.
  const sent = Object.keys(p99).map((tags) => [`http_reqs{${tags}}`, ["count>0"]]);
  return {
    scenarios: { servers, ...own },
    thresholds: {
      checks: [{ threshold: "rate==1", abortOnFail: true }],
      http_req_failed: ["rate==0"],
      dropped_iterations: ["count==0"],
      ...Object.fromEntries([...fast, ...sent]),
    },
    summaryTrendStats: ["med", "p(90)", "p(99)", "p(99.9)", "max"],
    maxRedirects: 0,
    setupTimeout: "10m",
    teardownTimeout: "20m",
  };
}
