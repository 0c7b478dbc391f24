import { randomBytes } from "node:crypto";
import { Beats } from "./beats.js";
import { because, UsherError } from "./error.js";
import { Hosting } from "./hosting.js";
import type { GameServerOptions, RoomOptions } from "./options.js";
import { Room } from "./room.js";
import { readLocalConfig, readSettings, type Settings } from "./settings.js";

const LOCAL = { name: "local", capacity: 16, most: 100 };

const newSession = () => randomBytes(8).toString("hex");

/**
 * Keeps usher told of one process's rooms, through any outage, and hands the game usher's commands.
 *
 * Nothing here throws or rejects. What goes wrong goes to onError, and a server whose settings are wrong admits nobody.
 */
export class GameServer {
  /** @internal */ readonly options: GameServerOptions;
  /** @internal Oldest first. */ readonly rooms = new Map<string, Room>();
  /** @internal There are none when the server runs alone, or cannot run. */ readonly settings?: Settings;
  /** @internal */ readonly beats?: Beats;
  /** @internal */ readonly hosting?: Hosting;
  /** @internal */ closed = false;

  readonly #misconfigured?: UsherError;
  readonly #localConfig: unknown;
  #closing?: Promise<boolean>;
  /** It has had one, or was told that it lacks one. */
  #hadRoom = false;

  /** It does not wait for usher, which need not be up yet. */
  constructor(options: GameServerOptions = {}) {
    this.options = options ?? {};
    try {
      this.settings = readSettings(this.options);
      this.#localConfig = this.settings ? undefined : readLocalConfig();
    } catch (error) {
      this.#misconfigured = because("this server admits nobody", error);
      this.tell(this.#misconfigured);
      return;
    }
    if (!this.settings) {
      this.tell(
        new UsherError("unavailable", "this server runs alone and lets anyone in; set USHER_URL to check tickets"),
      );
      return;
    }
    this.beats = new Beats(this, this.settings);
    if (this.settings.roomsFile) {
      this.hosting = new Hosting(this, this.settings.roomsFile);
      this.hosting.watch();
      this.beats.wake();
    }
  }

  /** Whether usher started this process, and so makes its rooms. */
  get hosted(): boolean {
    return this.hosting !== undefined;
  }

  /**
   * Begins a match, under a new session. The name is free again once the room has ended.
   * If the room cannot be added, onError says why, and the one that is returned admits nobody.
   */
  addRoom(options: RoomOptions): Room {
    try {
      if (this.#misconfigured) throw this.#misconfigured;
      if (this.closed) throw new Error("the server is closed");
      if (this.hosted) throw new Error("usher hosts this process and makes its rooms; take them from onOpen");
      if (!options?.name) throw new Error("its name is required");
      if (this.rooms.has(options.name)) throw new Error(`room ${options.name} has not ended; call its end first`);
      return this.open(options, newSession(), this.#localConfig);
    } catch (error) {
      const room = new Room(this, { name: options?.name }, "", undefined);
      const refusal = this.#misconfigured ?? because("a room was not added", error);
      if (!this.#misconfigured) this.tell(refusal);
      room.ended = true;
      room.answer(refusal);
      return room;
    }
  }

  /**
   * Returns the room that a player asks for, or with no name the oldest, once onOpen has settled for it. It finds a
   * hosted room however early the player comes. A server that runs alone makes a room that is missing.
   */
  async room(name?: string): Promise<Room | undefined> {
    // Also when the name is known, since it may stand for a new session by now.
    if (!this.closed) this.hosting?.read();
    const staying = (room: Room) => !room.orders.saved && !this.hosting?.isLeaving(room);
    let room = name ? this.rooms.get(name) : [...this.rooms.values()].find(staying);
    if (!room && !this.settings && !this.#misconfigured && !this.closed && this.rooms.size < LOCAL.most) {
      room = this.addRoom({ name: name || LOCAL.name, capacity: LOCAL.capacity });
    }
    if (this.settings && !this.hosted && !this.#hadRoom) {
      this.#hadRoom = true;
      this.tell(new UsherError("room_not_found", "usher did not start this server, so it must call addRoom itself"));
    }
    await room?.opened;
    return room;
  }

  /** Ends every room but those that are being suspended. Reports whether usher has heard of them all in time. */
  close(timeoutMs = 5000): Promise<boolean> {
    this.#closing ??= this.#close(timeoutMs);
    return this.#closing;
  }

  /** @internal Makes a room under a name that is free. */
  open(options: RoomOptions, session: string, config: unknown): Room {
    const copy = JSON.parse(JSON.stringify({ ...options, connect: options.connect ?? this.settings?.connect }));
    const room = new Room(this, copy, session, config);
    // No beat need tell usher of these sessions.
    if (this.hosted || !this.settings) room.answer();
    this.rooms.set(room.name, room);
    this.#hadRoom = true;
    room.opened = this.guard(() => this.options.onOpen?.(room));
    this.beats?.wake();
    return room;
  }

  /** @internal Frees a room's name, and stops its reports. */
  forget(room: Room): void {
    if (this.rooms.get(room.name) !== room) return;
    this.rooms.delete(room.name);
    this.hosting?.forget(room);
  }

  /** @internal Runs the game's code after the present call has returned. */
  guard(callback: () => unknown): Promise<void> {
    const failed = (error: unknown) => this.tell(because("a callback failed", error));
    return Promise.resolve()
      .then(callback)
      .then(() => {}, failed);
  }

  /** @internal */
  tell(error: UsherError): void {
    const { onError = () => console.warn(`usher: ${error.message}`) } = this.options;
    Promise.resolve(error)
      .then(onError)
      .catch((thrown) => console.warn("usher: onError failed:", thrown));
  }

  async #close(timeoutMs: number): Promise<boolean> {
    const deadline = performance.now() + timeoutMs;
    this.closed = true;
    this.hosting?.unwatch();
    const saves = [...this.rooms.values()].map((room) => room.orders.saved ?? room.end());
    await new Promise((resolve) => {
      const timer = setTimeout(resolve, timeoutMs);
      Promise.all(saves).then(() => resolve(clearTimeout(timer)));
    });
    const delivered = (await this.beats?.close(Math.max(0, deadline - performance.now()))) ?? true;
    if (delivered && this.rooms.size === 0) return true;
    this.tell(new UsherError("unavailable", "usher has not heard of the end of every room"));
    return false;
  }
}
