import type { Schemas } from "./wire.js";

/** A refusal by usher. With the code `unavailable` no answer came, and the outcome is unknown. */
export class UsherError extends Error {
  override readonly name = "UsherError";

  constructor(
    readonly code: Schemas["Code"],
    message: string,
    options?: ErrorOptions,
  ) {
    super(message, options);
  }

  /** Whether the same request may succeed later. */
  get transient(): boolean {
    return this.code === "unavailable" || this.code === "rate_limited";
  }
}

/** Says what failed, and keeps the code of its cause. */
export function because(what: string, cause: unknown): UsherError {
  const code = cause instanceof UsherError ? cause.code : "invalid_request";
  return new UsherError(code, `${what}: ${cause instanceof Error ? cause.message : String(cause)}`, { cause });
}
