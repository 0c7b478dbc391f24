import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { ApiError, contact, messageOf } from "./api.js";
import { Store, useStore } from "./store.js";

export const REFRESH_MS = 5000;

/** The answer to an earlier question stands in for this long at most, so that typing does not flicker. */
const STAND_IN_MS = 500;

/** False while the user has paused the page. */
export const live = new Store(true);

/** When data last came, in ms since the epoch. */
export const updatedAt = new Store(0);

const ticks = new Store(0);

/** Has everything on the page read again, also while it is paused. An action ends with this. */
export const refresh = () => ticks.set(ticks.value + 1);

const refreshIfLive = () => live.value && !document.hidden && contact.value !== "revoked" && refresh();

// Dashboards refresh at the same moments of the clock, so that a front end reads the rooms once for all.
function tick() {
  setTimeout(
    () => {
      refreshIfLive();
      tick();
    },
    REFRESH_MS - ((Date.now() + 50) % REFRESH_MS) + 50,
  );
}
tick();
document.addEventListener("visibilitychange", refreshIfLive);
live.listen(refreshIfLive);

/**
 * @template T
 * @typedef {object} Polled
 * @property {T} [data] the last answer, which stays through an outage, and for a moment while the next question loads
 * @property {string} [question] the question that data answers
 * @property {number} at when data came, in ms since the epoch
 * @property {ApiError} [error] why the last request failed
 */

/**
 * Loads data now, when the question changes, and at each refresh.
 * @template T
 * @param {string} question anything that differs whenever load would ask for something else
 * @param {(signal: AbortSignal) => Promise<T>} load
 * @returns {Polled<T>}
 */
export function usePoll(question, load) {
  const [state, setState] = useState(/** @type {Polled<T>} */ ({ at: 0 }));
  const latest = useRef(load);
  latest.current = load;
  // A plain effect would end a frame after its page has gone, and might ask once more, with another key.
  useLayoutEffect(() => {
    const ended = new AbortController();
    let [busy, again] = [false, false];
    const ask = async () => {
      // A slow answer is waited for, or a busy usher would never get to give one.
      again = busy;
      if (busy) return;
      busy = true;
      try {
        const data = await latest.current(ended.signal);
        if (ended.signal.aborted) return;
        setState({ data, question, at: Date.now() });
        updatedAt.set(Date.now());
      } catch (cause) {
        if (ended.signal.aborted) return;
        const error = cause instanceof ApiError ? cause : new ApiError("unavailable", messageOf(cause));
        setState((last) =>
          isOutage(error) && last.question === question ? { ...last, error } : { error, at: Date.now() },
        );
      }
      busy = false;
      if (again) ask();
    };
    ask();
    const stop = ticks.listen(ask);
    const late = setTimeout(
      () => setState((last) => (last.data && last.question !== question ? { at: 0 } : last)),
      STAND_IN_MS,
    );
    return () => {
      clearTimeout(late);
      stop();
      ended.abort();
    };
  }, [question]);
  return state;
}

/**
 * Reports whether an error says nothing about the data, of which the frame's banner then tells.
 * @param {ApiError} error
 */
export const isOutage = (error) => error.code === "unavailable" || error.code === "unauthorized";

const seconds = new Store(Date.now());
setInterval(() => live.value && !document.hidden && seconds.set(Date.now()), 1000);

/** Returns the time, and renders again each second while the page is live. */
export const useNow = () => useStore(seconds);
