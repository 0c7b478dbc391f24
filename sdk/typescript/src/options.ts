import type { UsherError } from "./error.js";
import type { Room } from "./room.js";
import type { Schemas } from "./wire.js";

/** Whether the game wants new players: only an open room is offered. */
export type Phase = "open" | "draining" | "self_closed" | "closing" | "ended";

export interface Team {
  capacity: number;
  /** Spectators take none of the room's own seats. */
  spectators?: boolean;
}

export interface Drain {
  cause: string;
  /** It is null for a drain with no deadline. */
  closesInMs: number | null;
}

/** usher checks the values, and a refusal goes to onError. */
export interface RoomOptions {
  name: string;
  capacity?: number;
  /** They make the capacity the sum of the playing ones. */
  teams?: Record<string, Team>;
  /** A private room is reserved only by name. */
  private?: boolean;
  studioState?: string;
  attributes?: Record<string, string>;
  /** Takes the place of the server's. */
  connect?: Schemas["Connect"];
}

/**
 * A setting that is left out is read from its variable: USHER_URL, USHER_KEY, USHER_ENV, USHER_FLEET, USHER_REGION,
 * USHER_INSTANCE, and for connect USHER_PUBLIC_HOST, USHER_PUBLIC_PORT and USHER_TRANSPORT. In a process that
 * usher hosts, the variables come first.
 *
 * Each callback runs once for a command, however often usher repeats it. What it throws goes to onError.
 */
export interface GameServerOptions {
  url?: string;
  key?: string;
  env?: string;
  fleet?: string;
  region?: string;
  /** It must be the same after a restart. The default is the host name and connect.port. */
  instance?: string;
  /** How players reach a room that has no address of its own. */
  connect?: Schemas["Connect"];
  /** With no URL and no key, send nothing and let anyone in. USHER_ALONE=1 says the same. */
  alone?: boolean;

  /** Tells of each new room. Its other callbacks, and its players, wait until this has settled. */
  onOpen?: (room: Room) => unknown;
  /** Asks the game to save a hosted room and disconnect its players. When it has settled, the room is gone. */
  onSuspend?: (room: Room) => unknown;
  /** Asks the game to finish the match and call end, now or later. Without it, the room ends at once. */
  onClose?: (room: Room, reason: string) => unknown;
  /** Asks the game to disconnect a player. Without it, they keep their seat until they leave. */
  onKick?: (room: Room, player: string) => unknown;
  /** Tells that the room gets no new players, and onUndrain that this was undone. */
  onDrain?: (room: Room, drain: Drain) => unknown;
  onUndrain?: (room: Room) => unknown;
  /** Gets each outage, refusal and warning once, when it begins. Without it, they go to console.warn. */
  onError?: (error: UsherError) => unknown;
}
