import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { type Call, Transport } from "./transport.js";
import type { Schemas } from "./wire.js";

const LONGEST_HOLD_MS = 60_000;
const SPACING_MS = 250;

/** Each is read from its variable when it is left out: USHER_URL, USHER_KEY and USHER_ENV. */
export interface ClientOptions {
  url?: string;
  key?: string;
  env?: string;
}

export interface Keyed {
  /** Takes the place of a random one, so that you can repeat a call that was `unavailable`. */
  idempotencyKey?: string;
}

/**
 * A matchmaker's calls to one environment. A failure is an UsherError.
 *
 * Reads are tried four times. So are calls that create, under one idempotency key. A delete is not, since by
 * then the name may belong to the next match.
 */
export class Client {
  readonly #transport: Transport;
  readonly #env: string;

  constructor({ url, key, env }: ClientOptions = {}) {
    this.#transport = new Transport(
      url || process.env.USHER_URL || "http://127.0.0.1:8470",
      key || process.env.USHER_KEY,
    );
    this.#env = env || process.env.USHER_ENV || "dev";
  }

  /** Holds a seat in one room for every player of a party, or for none. */
  reserve(fleet: string, party: Schemas["ReservationRequest"], keyed?: Keyed): Promise<Schemas["Reservation"]> {
    return this.#create([fleet, "reservations"], party, keyed);
  }

  /** Frees the seats of a reservation that are still held. */
  async freeReservation(fleet: string, id: string): Promise<void> {
    await this.#call("DELETE", [fleet, "reservations", id]);
  }

  /** Lists what a search would find, and holds nothing. */
  async freeRooms(
    fleet: string,
    search: Pick<Schemas["ReservationRequest"], "attributes" | "where" | "version"> & {
      region?: string;
      min_free?: number;
      limit?: number;
    } = {},
  ): Promise<Schemas["Room"][]> {
    const { attributes, where, ...rest } = search;
    const query: Call["query"] = { ...rest, where: JSON.stringify(where) };
    for (const [key, value] of Object.entries(attributes ?? {})) query[`attr.${key}`] = String(value);
    return (await this.#call<Schemas["RoomList"]>("GET", [fleet, "free-rooms"], { query })).rooms;
  }

  room(fleet: string, name: string): Promise<Schemas["Room"]> {
    return this.#call("GET", [fleet, "rooms", name]);
  }

  /** Has usher host a room. */
  createRoom(fleet: string, room: Schemas["RoomRequest"], keyed?: Keyed): Promise<Schemas["Room"]> {
    return this.#create([fleet, "rooms"], room, keyed);
  }

  async updateRoom(fleet: string, name: string, update: Schemas["RoomUpdate"]): Promise<void> {
    await this.#call("PATCH", [fleet, "rooms", name], { body: update });
  }

  /** Says how to reach a room, and wakes it. One that is not active within waitMs is no error: check its status. */
  async connection(fleet: string, name: string, waitMs = 60_000): Promise<Schemas["Connection"]> {
    for (const deadline = Date.now() + waitMs; ; await sleep(SPACING_MS)) {
      const hold = Math.max(0, Math.min(Math.ceil(deadline - Date.now()), LONGEST_HOLD_MS));
      const found = await this.#call<Schemas["Connection"]>("GET", [fleet, "rooms", name, "connection"], {
        query: { wait_ms: hold },
        timeoutMs: hold + 10_000,
      });
      if (found.status === "active" || Date.now() >= deadline) return found;
    }
  }

  async suspendRoom(fleet: string, name: string): Promise<void> {
    await this.#call("POST", [fleet, "rooms", name, "suspend"]);
  }

  async deleteRoom(fleet: string, name: string): Promise<void> {
    await this.#call("DELETE", [fleet, "rooms", name]);
  }

  /** Frees a held or admitted seat, and bans nobody. */
  async freeSeat(fleet: string, room: string, player: string): Promise<void> {
    await this.#call("DELETE", [fleet, "rooms", room, "seats", player]);
  }

  /** Has a player disconnected, who may come back. */
  async kickPlayer(fleet: string, room: string, player: string): Promise<void> {
    await this.#call("POST", [fleet, "rooms", room, "players", player, "kick"]);
  }

  /** Keeps a player out of a room for as long as it lives. */
  async removePlayer(fleet: string, room: string, player: string): Promise<void> {
    await this.#call("DELETE", [fleet, "rooms", room, "players", player]);
  }

  /** Says where a player is. */
  player(id: string): Promise<Schemas["Player"]> {
    return this.#transport.call({ method: "GET", path: ["envs", this.#env, "players", id], repeat: true });
  }

  /** Lists a fleet's events after the one with an id, oldest first. */
  eventPage(fleet: string, query: { after?: string; limit?: number } = {}): Promise<Schemas["EventPage"]> {
    return this.#call("GET", [fleet, "events"], { query });
  }

  async regions(): Promise<Schemas["Region"][]> {
    const call: Call = { method: "GET", path: ["regions"], repeat: true };
    return (await this.#transport.call<Schemas["RegionList"]>(call)).regions;
  }

  #create<Reply>(path: string[], body: unknown, keyed?: Keyed): Promise<Reply> {
    return this.#call("POST", path, { body, idempotencyKey: keyed?.idempotencyKey ?? randomUUID() });
  }

  #call<Reply>(method: Call["method"], path: string[], more?: Partial<Call>): Promise<Reply> {
    return this.#transport.call({
      method,
      path: ["envs", this.#env, "fleets", ...path],
      repeat: method === "GET",
      ...more,
    });
  }
}
