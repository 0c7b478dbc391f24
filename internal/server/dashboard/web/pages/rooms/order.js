/**
 * Orders fresh rows so that those which were shown before keep their order. A new row goes
 * after the one that it follows in the fresh order.
 * @template {{id: string}} T
 * @param {T[]} shown
 * @param {T[]} fresh
 */
export function keepPlaces(shown, fresh) {
  const known = new Set(shown.map(({ id }) => id));
  /** Each row that stays, with the new ones after it. @type {Map<string, T[]>} */
  const runs = new Map();
  /** @type {T[]} */
  const first = [];
  let run = first;
  for (const row of fresh) {
    if (known.has(row.id)) {
      run = [];
      runs.set(row.id, run);
    }
    run.push(row);
  }
  return [...first, ...shown.flatMap(({ id }) => runs.get(id) ?? [])];
}
