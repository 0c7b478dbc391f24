import { UsherError } from "./error.js";
import type { Drain, Phase } from "./options.js";
import type { Room } from "./room.js";
import type { Schemas } from "./wire.js";

/** What a room does about usher's commands, which repeat until a beat shows them done. */
export class Orders {
  /** It is made when a suspend begins, and settles when the game has saved. */
  saved?: Promise<void>;

  readonly #room: Room;
  #closeTold = false;
  /** The drain that the game believes to be in force. */
  #drainTold?: Drain;
  #confirmDrain = false;

  constructor(room: Room) {
    this.#room = room;
  }

  reportedPhase(): Phase {
    return this.#room.phase === "open" && this.#confirmDrain ? "draining" : this.#room.phase;
  }

  /** Takes all the commands that answered a report in a phase. */
  obey(reported: Schemas["Report"]["phase"], commands: Schemas["Command"][]): void {
    for (const command of commands) this.obeyAtOnce(command);
    if (commands.some((command) => command.do === "suspend")) this.#suspend();
    // A close or a suspend makes any drain moot, so its absence says nothing.
    if (this.#closeTold || this.saved) return;
    const [before, told] = [this.reportedPhase(), this.#drainTold];
    const drain = commands.find((command) => command.do === "drain");
    // usher would have repeated a drain that was still in force.
    const lapsed = reported === "open" || (reported === "self_closed" && told?.closesInMs != null);
    if (drain) {
      this.#drain({ cause: drain.cause ?? "", closesInMs: drain.closes_in_ms ?? null });
    } else if (told && (lapsed || commands.some((command) => command.do === "undrain"))) {
      this.#drainTold = undefined;
      this.#confirmDrain = false;
      this.#call(this.#callbacks.onUndrain);
    } else if (reported !== "draining") {
      // The drain may be undone unseen. If the game reopens the room, usher says whether it holds.
      this.#confirmDrain = false;
    }
    if (this.reportedPhase() !== before) this.#room.touch();
  }

  /** Reports whether it is a kick or a close. Only the reply to a beat can tell whether another still holds. */
  obeyAtOnce(command: Schemas["Command"]): boolean {
    if (command.do === "kick") this.#kick(command.player ?? "");
    else if (command.do === "close") this.close(command.reason ?? "");
    else return false;
    return true;
  }

  close(reason: string): void {
    if (this.#closeTold || this.saved) return;
    this.#closeTold = true;
    if (this.#callbacks.onClose) this.#call(this.#callbacks.onClose, reason);
    else this.#room.end();
  }

  get #callbacks() {
    return this.#room.server.options;
  }

  #kick(id: string): void {
    const player = this.#room.players.get(id);
    if (!player || player.kicked) return;
    player.kicked = true;
    this.#call(this.#callbacks.onKick, id);
    // To stop listing a player who is still connected would sell their seat twice.
    if (!this.#callbacks.onKick) {
      const message = `room ${this.#room.name}: ${JSON.stringify(id)} was kicked, but stays connected; set onKick`;
      this.#room.server.tell(new UsherError("invalid_request", message));
    }
  }

  #drain(drain: Drain): void {
    const told = this.#drainTold;
    this.#drainTold = drain;
    this.#confirmDrain = true;
    const repeated = told?.cause === drain.cause && (told.closesInMs === null) === (drain.closesInMs === null);
    if (!repeated) this.#call(this.#callbacks.onDrain, { ...drain });
  }

  #suspend(): void {
    if (this.saved || this.#closeTold) return;
    const room = this.#room;
    this.saved = this.#call(this.#callbacks.onSuspend).then(() =>
      room.finish({ phase: "suspended", capacity: room.capacity }),
    );
  }

  /** A callback comes after onOpen, and is dropped if the room ends before its turn. */
  async #call<Rest extends unknown[]>(callback?: (room: Room, ...rest: Rest) => unknown, ...rest: Rest): Promise<void> {
    const room = this.#room;
    await room.opened;
    if (!room.ended) await room.server.guard(() => callback?.(room, ...rest));
  }
}
