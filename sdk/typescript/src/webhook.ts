import { createHmac, timingSafeEqual } from "node:crypto";
import { UsherError } from "./error.js";
import type { Schemas } from "./wire.js";

/** How far a request's time may be from ours. */
const TOLERANCE_S = 300;

/**
 * Returns the event in a webhook's request, or throws an UsherError with the code `unauthorized`.
 * The body must be as it came, not parsed and written again.
 */
export function verifyWebhook(
  secret: string,
  headers: Headers | Record<string, string | string[] | undefined>,
  body: string | Uint8Array,
): Schemas["Event"] {
  const key = secret?.startsWith("whsec_") ? Buffer.from(secret.slice(6), "base64") : Buffer.from(secret ?? "");
  if (key.length === 0) throw new UsherError("unauthorized", "the webhook's secret is empty");
  if (typeof body !== "string" && !(body instanceof Uint8Array)) {
    throw new UsherError("unauthorized", "the body was parsed already; pass its text or its bytes");
  }
  const header = (name: string) => String((headers instanceof Headers ? headers.get(name) : headers[name]) ?? "");
  const timestamp = header("webhook-timestamp");
  const mac = createHmac("sha256", key)
    .update(`${header("webhook-id")}.${timestamp}.`)
    .update(body);
  const wanted = Buffer.from(`v1,${mac.digest("base64")}`);
  const given = header("webhook-signature")
    .split(" ")
    .map((signature) => Buffer.from(signature));
  if (!given.some((signature) => signature.length === wanted.length && timingSafeEqual(signature, wanted))) {
    throw new UsherError("unauthorized", "the signature is not that of this body and secret");
  }
  if (!(Math.abs(Date.now() / 1000 - Number(timestamp)) <= TOLERANCE_S)) {
    throw new UsherError("unauthorized", "the request is more than 5 minutes old, or one of the clocks is wrong");
  }
  return JSON.parse(Buffer.from(body).toString());
}
