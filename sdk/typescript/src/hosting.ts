import { readFileSync, watch } from "node:fs";
import { dirname } from "node:path";
import { because, UsherError } from "./error.js";
import type { RoomOptions } from "./options.js";
import type { Room } from "./room.js";
import type { GameServer } from "./server.js";
import type { HostedRoom, Schemas } from "./wire.js";

/** It is far more rooms than can end while the file or a reply is on its way. */
const MOST_REMEMBERED = 4096;
const POLL_MS = 100;

const matchOf = ({ name, session }: { name: string; session: string }) => `${name} ${session}`;

/**
 * What a hosted process knows of the rooms that usher gave it. They come by the rooms file and by the replies to
 * beats, and either may be behind the other.
 */
export class Hosting {
  readonly #server: GameServer;
  readonly #path: string;
  /** The matches that were here and must not open again, oldest first. */
  readonly #gone = new Set<string>();
  #listed = new Set<string>();
  #text?: string;
  #failing = false;
  #unwatch = () => {};

  constructor(server: GameServer, path: string) {
    this.#server = server;
    this.#path = path;
  }

  /** Reads the file now, and after each change. */
  watch(): void {
    // Linux gives a user only so many watchers.
    const poll = () => {
      const timer = setInterval(() => this.read(), POLL_MS);
      this.#unwatch = () => clearInterval(timer);
    };
    try {
      // The folder is watched, because a rename puts another file in this one's place.
      const watcher = watch(dirname(this.#path), () => this.read()).once("error", poll);
      this.#unwatch = () => watcher.close();
    } catch {
      poll();
    }
    this.read();
  }

  unwatch(): void {
    this.#unwatch();
  }

  /** Changes nothing when the file cannot be read: the replies to beats still bring every command. */
  read(): void {
    try {
      const text = readFileSync(this.#path, "utf8");
      if (text !== this.#text) this.#takeListing(JSON.parse(text).rooms);
      [this.#text, this.#failing] = [text, false];
    } catch (error) {
      const what = "USHER_ROOMS_FILE cannot be read, so rooms open only with the next beat";
      if (!this.#failing) this.#server.tell(because(what, error));
      this.#failing = true;
    }
  }

  /** Obeys the open commands in the reply to the reports of some rooms. */
  takeOpenings(commands: Schemas["Command"][], reported: Set<Room | undefined>): void {
    for (const command of commands) {
      if (command.do !== "open" || !command.session) continue;
      // A room that the beat did not report came meanwhile, and may be the newer of the two.
      const outdated = reported.has(this.#server.rooms.get(command.room));
      this.#open({ ...command, name: command.room, session: command.session }, outdated);
    }
  }

  isLeaving(room: Room): boolean {
    return room.wasListed && !this.#listed.has(matchOf(room));
  }

  forget(room: Room): void {
    this.#gone.add(matchOf(room));
    for (const match of this.#gone) {
      if (this.#gone.size <= MOST_REMEMBERED) break;
      // The file stays as it is for as long as the agent is down.
      if (!this.#listed.has(match)) this.#gone.delete(match);
    }
  }

  #takeListing(listing: HostedRoom[]): void {
    if (listing.some((room) => !room.name || !room.session)) throw new Error("a room in it has no name or no session");
    const { rooms } = this.#server;
    this.#listed = new Set(listing.map(matchOf));
    for (const given of listing) {
      // A room that the file never had came by a reply, and may be the newer of the two.
      const present = rooms.get(given.name);
      this.#open(given, present?.wasListed ?? false);
      // Only the file tells of an update, so a late reply cannot bring back an old one.
      if (present?.session === given.session) present.takeUpdate(given);
    }
    for (const room of rooms.values()) {
      if (this.#listed.has(matchOf(room))) room.wasListed = true;
      else this.#server.beats?.wake(); // the reply says whether to suspend or to close it
    }
  }

  /** Opens a room once. Another session of the same name gives way only if it is known to be outdated. */
  #open(given: HostedRoom, outdated: boolean): void {
    const server = this.#server;
    const present = server.rooms.get(given.name);
    if (server.closed || this.#gone.has(matchOf(given))) return;
    if (present) {
      if (present.session === given.session || !outdated) return;
      server.forget(present);
      present.answer(new UsherError("room_closed", `room ${present.name} was placed again`));
      present.orders.close("replaced");
    }
    const { name, capacity, teams, attributes } = given;
    const options = { name, capacity, teams, attributes, private: given.private } as RoomOptions;
    const room = server.open(options, given.session, given.config);
    [room.given, room.wasListed] = [given, this.#listed.has(matchOf(given))];
  }
}
