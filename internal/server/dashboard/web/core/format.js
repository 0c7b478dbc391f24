const numbers = new Intl.NumberFormat("en");
const dates = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "medium" });
const times = new Intl.DateTimeFormat(undefined, { timeStyle: "medium" });

/** @param {number} n */
export const number = (n) => numbers.format(n);

/**
 * Returns "1 room" or "2 rooms".
 * @param {number} n
 * @param {string} one
 */
export const count = (n, one, many = `${one}s`) => `${number(n)} ${n === 1 ? one : many}`;

/** @type {[string, number][]} */
const UNITS = [
  ["d", 86_400_000],
  ["h", 3_600_000],
  ["min", 60_000],
  ["s", 1000],
];

/**
 * Returns a length of time in its two largest units, or fewer: "2 min 5 s".
 * @param {number} ms
 */
export function duration(ms, units = 2) {
  const largest = UNITS.findIndex(([, size]) => ms >= size);
  if (largest < 0) return ms >= 100 ? `${Math.floor(ms / 100) / 10} s` : "0 s";
  let left = ms;
  const parts = UNITS.slice(largest, largest + units).map(([name, size]) => {
    const whole = Math.floor(left / size);
    left -= whole * size;
    return whole > 0 ? `${whole} ${name}` : "";
  });
  return parts.join(" ").trim();
}

/**
 * Returns a countdown: "4:05".
 * @param {number} ms
 */
export function countdown(ms) {
  const left = Math.max(0, Math.ceil(ms / 1000));
  return left >= 3600 ? duration(ms) : `${Math.floor(left / 60)}:${String(left % 60).padStart(2, "0")}`;
}

/** @param {string | number} at */
export const dateTime = (at) => dates.format(new Date(at));

/** @param {string | number} at */
export const timeOfDay = (at) => times.format(new Date(at));
