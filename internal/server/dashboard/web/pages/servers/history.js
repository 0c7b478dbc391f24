/** @import { Fleet } from "../../core/types.js" */
import { useRef } from "preact/hooks";

export const HISTORY_MS = 15 * 60_000;

/** A reading that comes sooner takes the place of the last, so that actions cannot crowd the history. */
const APART_MS = 2000;

/** @typedef {{at: number, rooms: number, players: number}} Sample */
/** @typedef {{at: number, total: Sample, fleets: Map<string, Sample>}} Reading */

/**
 * Returns the readings of the last HISTORY_MS, oldest first.
 * @param {Fleet[] | undefined} fleets
 * @param {number} at when they were read
 */
export function useHistory(fleets, at) {
  const history = useRef(/** @type {Reading[]} */ ([]));
  if (fleets && history.current.at(-1)?.at !== at) {
    const reading = { at, total: { at, rooms: 0, players: 0 }, fleets: new Map() };
    for (const { name, rooms, players } of fleets) {
      reading.fleets.set(name, { at, rooms, players });
      reading.total.rooms += rooms;
      reading.total.players += players;
    }
    const kept = history.current.filter((old) => old.at >= at - HISTORY_MS && old.at <= at - APART_MS);
    history.current = [...kept, reading];
  }
  return history.current;
}

/**
 * Returns the samples of one fleet, or of all together.
 * @param {Reading[]} history
 * @param {string} [fleet]
 */
export const samplesOf = (history, fleet) =>
  history.flatMap((reading) => (fleet ? (reading.fleets.get(fleet) ?? []) : reading.total));
