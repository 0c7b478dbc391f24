import { setTimeout as sleep } from "node:timers/promises";
import { UsherError } from "./error.js";

const ATTEMPTS = 4;
const FIRST_BACKOFF_MS = 200;
/** A call that is asked to wait longer gives up. */
const LONGEST_WAIT_MS = 10_000;
const TIMEOUT_MS = 10_000;

export interface Call {
  method: "GET" | "POST" | "PATCH" | "DELETE";
  /** The segments after /v1. */
  path: string[];
  query?: Record<string, string | number | undefined>;
  body?: unknown;
  idempotencyKey?: string;
  /** Whether it does no harm the second time. */
  repeat?: boolean;
  timeoutMs?: number;
  signal?: AbortSignal;
}

/** Makes HTTP calls to one usher. Every failure is an UsherError. */
export class Transport {
  readonly #base: string;
  readonly #key: string;

  constructor(url: string, key = "") {
    // Neither is quoted, since each may hold a secret.
    if (!URL.canParse(url) || !/^https?:\/\/[^@?#]+$/i.test(url)) {
      throw new UsherError("invalid_request", "the URL must be http[s]://HOST[:PORT][/PATH]");
    }
    this.#base = url.replace(/\/+$/, "");
    this.#key = key.trim();
    if (/[^ -~]/.test(this.#key)) {
      throw new UsherError("invalid_request", "the key holds a character that no key has");
    }
  }

  async call<Reply>(call: Call): Promise<Reply> {
    const request = this.#prepare(call);
    for (let attempt = 1; ; attempt++) {
      const outcome = await this.#exchange(request, call);
      if (!("error" in outcome)) return outcome.reply as Reply;
      const { error, retryAfterMs } = outcome;
      const mayRepeat = call.repeat || call.idempotencyKey !== undefined;
      if (!mayRepeat || !error.transient || attempt === ATTEMPTS || retryAfterMs > LONGEST_WAIT_MS) throw error;
      const half = (FIRST_BACKOFF_MS << (attempt - 1)) / 2;
      await sleep(Math.max(half, retryAfterMs) + Math.random() * half);
    }
  }

  #prepare({ method, path, query = {}, body, idempotencyKey }: Call): Request {
    // A URL resolves these, and so would name another route.
    if (path.some((segment) => /^\.{0,2}$/.test(segment ?? ""))) {
      throw new UsherError("invalid_request", "a name or id is empty, or only dots");
    }
    try {
      const url = new URL(`${this.#base}/v1/${path.map(encodeURIComponent).join("/")}`);
      for (const [name, value] of Object.entries(query)) {
        if (value !== undefined) url.searchParams.set(name, String(value));
      }
      const headers = new Headers(this.#key ? { Authorization: `Bearer ${this.#key}` } : {});
      if (body !== undefined) headers.set("Content-Type", "application/json");
      if (idempotencyKey !== undefined) headers.set("Idempotency-Key", idempotencyKey);
      // Following a redirect turns a DELETE into a GET, whose success would be taken for its own.
      return new Request(url, { method, headers, body: JSON.stringify(body), redirect: "manual" });
    } catch (cause) {
      throw new UsherError("invalid_request", `the request cannot be written: ${describe(cause)}`, { cause });
    }
  }

  async #exchange(request: Request, call: Call): Promise<{ reply: unknown } | Failure> {
    const giveUp = new AbortController();
    const abort = () => giveUp.abort(new Error("it took too long"));
    const timer = setTimeout(abort, call.timeoutMs ?? TIMEOUT_MS);
    call.signal?.addEventListener("abort", abort);
    try {
      const response = await fetch(request.clone(), { signal: giveUp.signal });
      const text = await response.text();
      if (response.status === 401 && !this.#key) {
        return {
          error: new UsherError("unauthorized", "no key was given; set USHER_KEY, or pass key"),
          retryAfterMs: 0,
        };
      }
      if (!response.ok) return refusalOf(response, text);
      return { reply: text === "" ? undefined : JSON.parse(text) };
    } catch (cause) {
      const error = new UsherError("unavailable", `usher did not answer: ${describe(cause)}`, { cause });
      return { error, retryAfterMs: 0 };
    } finally {
      clearTimeout(timer);
      call.signal?.removeEventListener("abort", abort);
    }
  }
}

interface Failure {
  error: UsherError;
  retryAfterMs: number;
}

function refusalOf({ status, headers }: Response, text: string): Failure {
  const retryAfterMs = (Number(headers.get("Retry-After")) || 0) * 1000;
  try {
    const { code, message } = JSON.parse(text);
    if (typeof code === "string") return { error: new UsherError(code as UsherError["code"], message), retryAfterMs };
  } catch {
    // It is a proxy's.
  }
  const known = { 408: "unavailable", 413: "too_large", 429: "rate_limited" } as const;
  const code = known[status as keyof typeof known] ?? (status >= 500 ? "unavailable" : "invalid_request");
  return {
    error: new UsherError(code, `the answer ${status} is not usher's; check the URL and any proxy`),
    retryAfterMs,
  };
}

/** fetch keeps the reason, such as ECONNREFUSED, in the cause of its error. */
function describe(error: unknown): string {
  if (!(error instanceof Error)) return String(error);
  return (error.cause instanceof Error && error.cause.message) || error.message;
}
