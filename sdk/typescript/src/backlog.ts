import type { Schemas } from "./wire.js";

const MOST_BYTES = 32 << 20;
const MOST_RESULT_BYTES = 40 << 10;
const MOST_RESULT_NESTING = 29;

/** A report, with what it adds to a body. */
export interface Sized {
  report: Schemas["Report"];
  bytes: number;
}

export function sized(report: Schemas["Report"]): Sized {
  return { report, bytes: Buffer.byteLength(JSON.stringify(report)) + 1 };
}

/** Returns a copy of a result, or throws why usher would refuse it. */
export function copyResult(result: unknown): unknown {
  const text = JSON.stringify(result);
  if (text === undefined) return undefined;
  const [copy, bytes] = [JSON.parse(text), Buffer.byteLength(text)];
  if (bytes > MOST_RESULT_BYTES) throw new Error(`it takes ${bytes} bytes, and the limit is ${MOST_RESULT_BYTES}`);
  if (nesting(copy) > MOST_RESULT_NESTING) throw new Error(`it is nested deeper than ${MOST_RESULT_NESTING} levels`);
  return copy;
}

function nesting(value: unknown): number {
  if (typeof value !== "object" || value === null) return 0;
  return 1 + Object.values(value).reduce((most: number, item) => Math.max(most, nesting(item)), 0);
}

/** The ends and suspends that usher has not heard of, oldest first. */
export class Backlog {
  readonly ends = new Set<Sized>();
  #bytes = 0;
  #overflowed = false;

  /** Makes room by dropping the oldest. Returns the room of the first that an outage costs. */
  add(end: Sized): string | undefined {
    let firstLost: string | undefined;
    this.ends.add(end);
    this.#bytes += end.bytes;
    for (const oldest of this.ends) {
      if (this.#bytes <= MOST_BYTES) break;
      if (!this.#overflowed) firstLost = oldest.report.name;
      this.remove(oldest);
      this.#overflowed = true;
    }
    return firstLost;
  }

  remove(end: Sized): void {
    this.#overflowed = false;
    if (this.ends.delete(end)) this.#bytes -= end.bytes;
  }
}
