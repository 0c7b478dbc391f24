import { randomUUID } from "node:crypto";
import { isDeepStrictEqual } from "node:util";
import { copyResult, type Sized, sized } from "./backlog.js";
import { because, UsherError } from "./error.js";
import type { Phase, RoomOptions, Team } from "./options.js";
import { Orders } from "./orders.js";
import type { GameServer } from "./server.js";
import type { HostedRoom, Schemas } from "./wire.js";

/** How long a player waits for usher to hear of a new room. */
const PATIENCE_MS = 10_000;

export type Admission = { ok: true } & Schemas["Admission"];

/** One socket of a player. Call leave when it closes. */
export type Connection = Admission & { leave(): void };

/** Turn the player away. Its leave does nothing. */
export type Refusal = { ok: false; error: UsherError; leave(): void };

interface Player {
  connections: Set<Connection>;
  /** The game has been told to kick them. */
  kicked?: boolean;
}

/** One match. No method throws, and once the room has ended or been suspended, changes do nothing. */
export class Room {
  readonly name: string;
  /** @internal */ readonly players = new Map<string, Player>();
  /** @internal */ readonly orders = new Orders(this);
  /** @internal Settles when onOpen has. */ opened: Promise<void> = Promise.resolve();
  /** @internal The game's own choice. */ phase: Phase = "open";
  /** @internal */ ended = false;
  /** @internal Why usher did not take the last report. */ refusal?: UsherError;
  /** @internal A hosted room as usher last told of it. */ given?: HostedRoom;
  /** @internal The rooms file has had it. */ wasListed = false;
  /** @internal */ readonly server: GameServer;

  readonly #options: RoomOptions;
  readonly #teams = new Map<string, string>();
  readonly #answered: Promise<void>;
  #markAnswered = () => {};
  #config: unknown;
  #report?: Sized;

  /** Tells this match from others of the same name, as its events carry it. */
  readonly session: string;

  /** @internal */
  constructor(server: GameServer, options: RoomOptions, session: string, config: unknown) {
    this.server = server;
    this.name = options.name;
    this.session = session;
    this.#options = options;
    this.#config = config;
    this.#answered = new Promise((resolve) => {
      this.#markAnswered = resolve;
    });
  }

  /** A hosted room's JSON as it is now: a matchmaker may replace it during the match. */
  get config(): unknown {
    return this.#config;
  }

  get capacity(): number {
    const teams = Object.values(this.#options.teams ?? {});
    if (teams.length === 0) return this.#options.capacity ?? 0;
    return teams.reduce((sum, team) => sum + (team?.spectators ? 0 : team?.capacity), 0);
  }

  get attributes(): Record<string, string> {
    return { ...this.#options.attributes };
  }

  get teams(): Record<string, Team> {
    return structuredClone(this.#options.teams ?? {});
  }

  /** Returns the team that a player was admitted to or put on. */
  team(player: string): string | undefined {
    return this.#teams.get(player);
  }

  /**
   * Redeems a ticket, and lists its player until all of their connections have left. So the end of an old socket
   * does not take the seat of a player who has connected again.
   */
  async join(ticket: string): Promise<Connection | Refusal> {
    const admission = await this.admit(ticket);
    if (!admission.ok) return admission;
    if (this.ended) return refuse(this.#whyClosed());
    const { player, team } = admission;
    const connection: Connection = {
      ...admission,
      leave: () => {
        const connections = this.players.get(player)?.connections;
        if (connections?.delete(connection) && connections.size === 0) this.removePlayer(player);
      },
    };
    this.addPlayer(player);
    this.players.get(player)?.connections.add(connection);
    if (team) this.setTeam(player, team);
    return connection;
  }

  /** Only redeems a ticket. addPlayer and removePlayer are then the game's to call. */
  async admit(ticket: string): Promise<Admission | Refusal> {
    try {
      const admission = await this.#redeem(ticket);
      if (admission.team) this.setTeam(admission.player, admission.team);
      return { ...admission, ok: true };
    } catch (error) {
      return refuse(error instanceof UsherError ? error : because("the ticket cannot be checked", error));
    }
  }

  addPlayer(player: string): void {
    if (this.ended || this.players.has(player)) return;
    this.players.set(player, { connections: new Set() });
    this.touch();
  }

  /** Stops listing a player, whatever connections they have. */
  removePlayer(player: string): void {
    this.#teams.delete(player);
    if (this.players.delete(player)) this.touch();
  }

  /** Moves a player to a team, also one that is full. */
  setTeam(player: string, team: string): void {
    const moves = this.#teams.get(player) !== team;
    this.#teams.set(player, team);
    if (moves && this.players.has(player)) this.touch();
  }

  /** Lowering it evicts nobody. In a room with teams, use setTeams. */
  setCapacity(seats: number): void {
    this.#set("capacity", seats);
  }

  setTeams(teams: Record<string, Team>): void {
    this.#set("teams", teams);
  }

  setPrivate(isPrivate: boolean): void {
    this.#set("private", isPrivate);
  }

  setStudioState(state: string): void {
    this.#set("studioState", state);
  }

  /** A hosted room keeps the attributes that it was made with, unless these give them another value. */
  setAttributes(attributes: Record<string, string>): void {
    this.#set("attributes", attributes);
  }

  setPhase(phase: Phase): void {
    if (phase === "ended") {
      this.end();
    } else if (phase !== this.phase) {
      this.phase = phase;
      this.touch();
    }
  }

  /** Ends the match. The result goes out as JSON in the room's last event, after an outage too. */
  end(result?: unknown): void {
    let copy: unknown;
    try {
      copy = copyResult(result);
    } catch (error) {
      this.server.tell(because(`room ${this.name} ended without its result`, error));
    }
    this.finish({ phase: "ended", result: copy });
  }

  /** @internal Lets go of the room, and queues its last report. */
  finish(last: Partial<Schemas["Report"]>): void {
    if (this.ended) return;
    this.ended = true;
    this.#markAnswered();
    this.server.forget(this);
    this.server.beats?.addEnd(sized({ ...last, name: this.name, session: this.session }));
  }

  /** @internal Takes usher's answer to a report. */
  answer(refusal?: UsherError): void {
    this.refusal = refusal;
    this.#markAnswered();
  }

  /** @internal */
  touch(): void {
    this.#report = undefined;
    if (!this.ended) this.server.beats?.wake();
  }

  /** @internal Follows a matchmaker's change of the room, but leaves what the game has changed itself. */
  takeUpdate(given: HostedRoom): void {
    for (const field of ["capacity", "private", "attributes"] as const) {
      if (isDeepStrictEqual(this.#options[field], this.given?.[field])) this.#set(field, given[field] as never);
    }
    this.#config = given.config;
    this.given = given;
  }

  /** @internal It is sorted, because usher knows an unchanged report by its bytes. */
  report(): Sized {
    if (this.#report) return this.#report;
    const { studioState, attributes, connect, teams = {} } = this.#options;
    const players = [...this.players.keys()].sort();
    const withPlayers = Object.entries(teams).map(([name, team]) => [
      name,
      { ...team, players: players.filter((player) => this.#teams.get(player) === name) },
    ]);
    this.#report = sized({
      name: this.name,
      session: this.session,
      capacity: this.capacity,
      players,
      phase: this.orders.reportedPhase(),
      private: this.#options.private,
      studio_state: studioState,
      attributes,
      connect,
      teams: withPlayers.length > 0 ? Object.fromEntries(withPlayers) : undefined,
    });
    return this.#report;
  }

  #set<Field extends keyof RoomOptions>(field: Field, value: RoomOptions[Field]): void {
    try {
      const copy = value === undefined ? value : JSON.parse(JSON.stringify(value));
      if (isDeepStrictEqual(this.#options[field], copy)) return;
      this.#options[field] = copy;
      this.touch();
    } catch (error) {
      this.server.tell(because(`room ${this.name}: ${field} is left as it was`, error));
    }
  }

  #whyClosed(): UsherError {
    return this.refusal ?? new UsherError("room_closed", `room ${this.name} has ended, or is suspended`);
  }

  async #redeem(ticket: string): Promise<Schemas["Admission"]> {
    // Until usher has taken this session, the name may stand for an earlier match, whose tickets it would accept.
    await new Promise((resolve, reject) => {
      const unheard = new UsherError("unavailable", `usher has not heard of room ${this.name} yet`);
      const timer = setTimeout(reject, PATIENCE_MS, unheard);
      this.#answered.then(() => resolve(clearTimeout(timer)));
    });
    if (this.ended || this.orders.saved || this.refusal) throw this.#whyClosed();
    const settings = this.server.settings;
    if (!settings) return this.#admitAlone(ticket);
    const admission = await settings.transport.call<Schemas["Admission"] | undefined>({
      method: "POST",
      path: [...settings.fleet, "rooms", this.name, "admit"],
      body: { ticket },
      idempotencyKey: randomUUID(),
    });
    if (!admission?.player)
      throw new UsherError("unavailable", "the answer is not usher's; check the URL and any proxy");
    return admission;
  }

  #admitAlone(player: string): Schemas["Admission"] {
    if (typeof player !== "string" || !/^\P{Cc}+$/u.test(player)) {
      throw new UsherError("ticket_invalid", "without usher, a ticket is the player's name, and this is none");
    }
    if (!this.players.has(player) && this.players.size >= this.capacity) {
      throw new UsherError("room_full", `room ${this.name} is full`);
    }
    return { player, config: this.#config };
  }
}

function refuse(error: UsherError): Refusal {
  return { ok: false, error, leave() {} };
}
