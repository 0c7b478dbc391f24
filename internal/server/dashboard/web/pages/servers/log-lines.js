export const MOST_LINES = 2000;

/** A longer line is broken, so that output with no newline is bounded too. */
const LONGEST_LINE = 2000;

// Strings such as a window's title, control sequences, and short escapes. Each may be cut off by the line's end.
// biome-ignore lint/suspicious/noControlCharactersInRegex: these are what it finds
const ESCAPES = /\x1b(?:[\]PX^_][^\x07\x1b]*|\[[0-?]*[ -/]*[@-~]?|[ -/]*[0-~]?)/g;
const CONTROLS = /(?!\t)[\p{Cc}\p{Bidi_Control}]/gu;

/**
 * Returns a line as plain text. Of one that rewrites itself, as a progress bar does, the last state is kept.
 * @param {string} line
 */
const plain = (line) => (line.replace(ESCAPES, "").split("\r").findLast(Boolean) ?? "").replace(CONTROLS, "");

/** The newest lines of a process's output. */
export class LogLines {
  /** @type {string[]} */
  #whole = [];
  /** The line that has not ended stays as it came, since an escape may go on in the next piece. */
  #open = "";
  #dropped = 0;

  /** @param {string} piece */
  add(piece) {
    const lines = (this.#open + piece).split("\n").flatMap((line) => {
      const parts = Math.max(1, Math.ceil(line.length / LONGEST_LINE));
      return Array.from({ length: parts }, (_, i) => line.slice(i * LONGEST_LINE, (i + 1) * LONGEST_LINE));
    });
    this.#open = lines.pop() ?? "";
    this.#dropped += Math.max(0, this.#whole.length + lines.length - MOST_LINES);
    this.#whole = [...this.#whole, ...lines.slice(-MOST_LINES).map(plain)].slice(-MOST_LINES);
  }

  /** Returns the lines, and how many came before them. */
  read() {
    const last = plain(this.#open);
    return { lines: last ? [...this.#whole, last] : this.#whole, before: this.#dropped };
  }
}
