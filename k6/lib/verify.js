import { check } from "k6";

/** What this VU has logged. One line for each promise shows the cause, and does not flood the terminal. */
const logged = new Set();

/** Records a check, and logs what was seen if it fails. @param {string} promise @param {boolean} kept @param {unknown} seen */
export function verify(promise, kept, seen) {
  check(kept, { [promise]: Boolean });
  if (kept || logged.has(promise)) return;
  logged.add(promise);
  console.error(`not so: ${promise}: ${JSON.stringify(seen)}`);
}

/**
 * Makes an exception fail the run. By itself k6 would log it and pass.
 * @template T
 * @param {(data: T) => void} iteration
 * @returns {(data: T) => void}
 */
export function checked(iteration) {
  return (data) => {
    try {
      iteration(data);
      verify("usher answers as expected", true, null);
    } catch (error) {
      verify("usher answers as expected", false, String(error));
    }
  };
}
