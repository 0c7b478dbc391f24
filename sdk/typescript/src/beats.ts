import { setTimeout as sleep } from "node:timers/promises";
import { Backlog, type Sized } from "./backlog.js";
import { because, UsherError } from "./error.js";
import type { Room } from "./room.js";
import type { GameServer } from "./server.js";
import type { Settings } from "./settings.js";
import type { Schemas } from "./wire.js";

const DEFAULT_INTERVAL_MS = 5000;
/** Changes that come together leave together, and a server that changes all the time beats at most so often. */
const [DEBOUNCE_MS, LEAST_GAP_MS] = [10, 100];
const [MOST_ROOMS, MOST_BYTES] = [1000, (4 << 20) - (4 << 10)];
/** It is below the time for which proxies let a request be idle. */
const HOLD_MS = 25_000;
const LONGEST_TIMER_MS = 2 ** 31 - 1;

/** A report on its way. An end has no room. */
interface Sent {
  item: Sized;
  room?: Room;
}

const isMalformed = (error?: UsherError) => error?.code === "too_large" || error?.code === "invalid_request";
const isShutOut = (error?: UsherError) => error?.code === "unauthorized" || error?.code === "forbidden";

/** Sends a server's beats, one at a time, and waits for its commands. */
export class Beats {
  readonly #server: GameServer;
  readonly #settings: Settings;
  readonly #backlog = new Backlog();
  readonly #warned = new Set<string>();
  readonly #stop = new AbortController();
  #seq = 0;
  #intervalMs = DEFAULT_INTERVAL_MS;
  #backoffMs = 0;
  #beganAt = Number.NEGATIVE_INFINITY;
  #timer?: { handle: NodeJS.Timeout; at: number };
  #underWay = false;
  #changed = false;
  #listening = false;
  #failure?: UsherError;
  #delivered?: () => void;

  constructor(server: GameServer, settings: Settings) {
    this.#server = server;
    this.#settings = settings;
  }

  /** Asks for an early beat. A busy game does not hurry the retries. */
  wake(): void {
    this.#changed = true;
    if (this.#backoffMs === 0) this.#schedule(Math.max(DEBOUNCE_MS, this.#beganAt + LEAST_GAP_MS - performance.now()));
  }

  addEnd(end: Sized): void {
    const lost = this.#backlog.add(end);
    if (lost) {
      const message = `32 MiB of results wait for usher, so the oldest are dropped, beginning with that of room ${lost}`;
      this.#server.tell(new UsherError("unavailable", message));
    }
    this.wake();
  }

  /** Stops once usher has heard of every end, or the time is up. Reports whether it has. */
  async close(timeoutMs: number): Promise<boolean> {
    await new Promise<void>((resolve) => {
      const timer = setTimeout(resolve, timeoutMs);
      this.#delivered = () => resolve(clearTimeout(timer));
      this.#schedule(0);
    });
    this.#stop.abort();
    clearTimeout(this.#timer?.handle);
    return this.#backlog.ends.size === 0;
  }

  #schedule(ms: number): void {
    const at = performance.now() + ms;
    if (this.#underWay || this.#stop.signal.aborted || (this.#timer && this.#timer.at <= at)) return;
    clearTimeout(this.#timer?.handle);
    this.#timer = { at, handle: setTimeout(() => this.#beat(), Math.min(Math.max(ms, 0), LONGEST_TIMER_MS)) };
  }

  async #beat(): Promise<void> {
    [this.#timer, this.#underWay, this.#changed, this.#beganAt] = [undefined, true, false, performance.now()];
    const failure = await this.#sendAll();
    this.#underWay = false;
    if (this.#stop.signal.aborted) return;
    if (failure && failure.code !== this.#failure?.code) {
      this.#server.tell(because("a beat failed, and will be tried again", failure));
    }
    this.#failure = failure;
    if (isShutOut(failure)) for (const room of this.#server.rooms.values()) room.answer(failure);
    if (this.#backlog.ends.size === 0 || isShutOut(failure) || isMalformed(failure)) this.#delivered?.();

    const doubled = Math.min(Math.max(2 * this.#backoffMs, LEAST_GAP_MS), this.#intervalMs, DEFAULT_INTERVAL_MS);
    this.#backoffMs = failure && !isMalformed(failure) ? doubled : 0;
    // The jitter spreads servers that started together. It only shortens, so that no beat is late.
    const pause = (this.#backoffMs || this.#intervalMs) * (1 - Math.random() / 5);
    this.#schedule(this.#beganAt + pause - performance.now());
    if (this.#changed) this.wake();
  }

  async #sendAll(): Promise<UsherError | undefined> {
    let failure: UsherError | undefined;
    for (const part of this.#parts()) {
      try {
        this.#takeReply(part, await this.#send(part));
      } catch (error) {
        failure = error instanceof UsherError ? error : because("the answer cannot be read", error);
        // One room too large for any beat must not silence the others. After any other failure the
        // rest wait, because a new session that overtook the end of the last would void its result.
        if (!isMalformed(failure) || !part[0]?.room) break;
      }
    }
    return failure;
  }

  /** The ends that wait, oldest first, and then the live rooms, in as few beats as hold them. */
  #parts(): Sent[][] {
    const ends = [...this.#backlog.ends].map((item): Sent => ({ item }));
    const live = [...this.#server.rooms.values()].map((room): Sent => ({ item: room.report(), room }));
    const parts: Sent[][] = [];
    let bytes = 0;
    for (const sent of [...ends, ...live]) {
      const last = parts.at(-1);
      bytes += sent.item.bytes;
      if (last && last.length < MOST_ROOMS && bytes <= MOST_BYTES) {
        last.push(sent);
      } else {
        parts.push([sent]);
        bytes = sent.item.bytes;
      }
    }
    // An empty beat says that the process takes commands, and its reply may open a room.
    return parts.length === 0 && this.#server.hosted && !this.#server.closed ? [[]] : parts;
  }

  async #send(part: Sent[]): Promise<Schemas["BeatReply"]> {
    const { transport, fleet, instance, region } = this.#settings;
    const body: Schemas["Beat"] = { instance, region, seq: ++this.#seq, rooms: part.map((sent) => sent.item.report) };
    // A connection that hangs is given up in time for another try before the rooms are stale.
    const timeoutMs = 5000 + part.reduce((bytes, sent) => bytes + sent.item.bytes, 0) / 128;
    const reply = await transport.call<Schemas["BeatReply"] | undefined>({
      method: "POST",
      path: [...fleet, "heartbeat"],
      body,
      timeoutMs,
      signal: this.#stop.signal,
    });
    if (!reply?.next_beat_ms)
      throw new UsherError("unavailable", "the answer is not usher's; check the URL and any proxy");
    this.#intervalMs = reply.next_beat_ms;
    return reply;
  }

  #takeReply(part: Sent[], { commands, errors, warnings }: Schemas["BeatReply"]): void {
    const server = this.#server;
    const refusals = new Map(errors.map(({ room, code, message }) => [room, new UsherError(code, message)]));
    for (const { item, room } of part) {
      const { name, session, phase } = item.report;
      const refusal = refusals.get(name);
      if (!room) {
        this.#backlog.remove(item);
        // A refusal names no session. If the name has a live room again, it is told as that room's.
        if (refusal && !server.rooms.has(name)) server.tell(because(`the end of room ${name} was refused`, refusal));
      } else if (server.rooms.get(name) === room) {
        if (!refusal)
          room.orders.obey(
            phase,
            commands.filter((c) => c.room === name && c.session === session),
          );
        else if (refusal.code !== room.refusal?.code) server.tell(because(`room ${name} was refused`, refusal));
        room.answer(refusal);
        this.#listen();
      }
    }
    server.hosting?.takeOpenings(commands, new Set(part.map((sent) => sent.room)));
    for (const warning of warnings) {
      // Numbers are what differs when a warning comes again.
      const kind = warning.replace(/\d+/g, "");
      if (this.#warned.has(kind) || this.#warned.size >= 100) continue;
      this.#warned.add(kind);
      server.tell(new UsherError("invalid_request", `a beat was taken with a warning: ${warning}`));
    }
  }

  /** It outlasts every failure in silence, since the replies to beats carry the same commands. */
  async #listen(): Promise<void> {
    if (this.#listening) return;
    this.#listening = true;
    const { transport, fleet, instance } = this.#settings;
    const { signal } = this.#stop;
    const pause = (ms: number) => sleep(Math.max(ms, 0), undefined, { signal }).catch(() => {});
    let after: string | undefined;
    for (let backoff = 1000; !signal.aborted; ) {
      const askedAt = performance.now();
      try {
        const { commands, cursor } = await transport.call<Schemas["CommandList"]>({
          method: "GET",
          path: [...fleet, "instances", instance, "commands"],
          query: { after, wait_ms: HOLD_MS },
          timeoutMs: HOLD_MS + 10_000,
          signal,
        });
        for (const command of commands) {
          const room = this.#server.rooms.get(command.room);
          if (room && room.session === command.session && !room.orders.obeyAtOnce(command)) this.wake();
        }
        [after, backoff] = [cursor, 1000];
        // A front end that is stopping answers at once.
        if (commands.length === 0) await pause(askedAt + 1000 - performance.now());
      } catch {
        await pause(backoff * (0.5 + Math.random()));
        backoff = Math.min(2 * backoff, 30_000);
      }
    }
  }
}
