// The variables that size a run. A bad one stops k6 before it sends anything.

/** @type {Record<string, number>} */
const UNITS = { ms: 1, s: 1000, m: 60_000, h: 3_600_000 };

/** @param {string} name @param {number} fallback @param {number} most */
function count(name, fallback, most) {
  const text = __ENV[name] || String(fallback);
  if (!/^[1-9]\d*$/.test(text) || Number(text) > most) {
    throw new Error(`${name}: "${text}" is not a whole number from 1 to ${most}`);
  }
  return Number(text);
}

/** Returns milliseconds. @param {string} name @param {string} fallback @param {number} least */
function duration(name, fallback, least) {
  const text = __ENV[name] || fallback;
  const [, amount, unit = ""] = /^(\d+)(ms|s|m|h)$/.exec(text) ?? [];
  const ms = Number(amount) * (UNITS[unit] ?? 0);
  if (!(ms >= least)) {
    throw new Error(`${name}: "${text}" is not a duration of at least ${least}ms, such as ${fallback}`);
  }
  return ms;
}

export const ROOMS = count("ROOMS", 10_000, 1_000_000);
export const ROOMS_PER_BEAT = count("ROOMS_PER_BEAT", 20, 1000);
export const RATE = count("RATE", 30, 100_000);
export const INTERVAL = duration("INTERVAL", "5s", 100);
export const P99 = duration("P99", "100ms", 1);

/** A suite's length. k6 takes no scenario under a second, and a suite has up to three in a row. */
export const runLength = (fallback = "30s") => duration("DURATION", fallback, 3000);
