// Colyseus with its Redis driver, as the benchmark's peer. Seats are taken by its own route, POST /matchmake/join/arena.
//
// Arguments: processes, rooms, seats in a room, and the seconds for which a seat is held.
import cluster from "node:cluster";
import { createEndpoint, createRouter, matchMaker, Room, Server } from "@colyseus/core";
import { RedisDriver } from "@colyseus/redis-driver";
import { RedisPresence } from "@colyseus/redis-presence";
import { WebSocketTransport } from "@colyseus/ws-transport";

const [processes = 1, rooms = 100, seats = 1000, holdSeconds = 15] = process.argv.slice(2).map(Number);
const NAME = "arena";
const LONGEST_TIMER_MS = 2 ** 31 - 1;

/** A room with no state, which does nothing between requests. */
class Arena extends Room {
  maxClients = seats;
  autoDispose = false;
  seatReservationTimeout = holdSeconds;
  // With null or 0, Colyseus would tick each room's clock 60 times a second.
  patchRate = LONGEST_TIMER_MS;

  /** Puts an empty room in this one's place, in the same process. */
  async replace() {
    // Colyseus leaves these running, and each would list the room again.
    // @ts-expect-error: no public method gives up a held seat.
    Object.values(this._reservedSeatTimeouts).forEach(clearTimeout);
    await this.disconnect();
    await matchMaker.handleCreateRoom(NAME, {});
  }
}

/** Frees every seat, between runs. */
const empty = createEndpoint("/empty", { method: "POST" }, async () => {
  for (const room of await matchMaker.query({ name: NAME })) {
    if (room.clients > 0) await matchMaker.remoteRoomCall(room.roomId, "replace", [], 60_000);
  }
  return {};
});

/**
 * Listens, and makes this process's share of the rooms.
 * @param {string} address host:port
 * @param {string} redis a URL
 */
async function serve(address, redis) {
  const server = new Server({
    driver: new RedisDriver(redis),
    // One process needs no messages through Redis, so it keeps the default presence, which is in memory.
    presence: processes > 1 ? new RedisPresence(redis) : undefined,
    transport: new WebSocketTransport({ pingInterval: 0 }),
    gracefullyShutdown: false,
    greet: false,
  });
  server.router = createRouter({ empty });
  server.define(NAME, Arena);
  const [host, port] = address.split(":");
  await server.listen(Number(port), host);
  for (let room = (cluster.worker?.id ?? 1) - 1; room < rooms; room += processes) {
    await matchMaker.handleCreateRoom(NAME, {});
  }
}

if (processes > 1 && cluster.isPrimary) {
  // The workers share the port, and end when this process does.
  for (let i = 0; i < processes; i++) cluster.fork();
} else {
  await serve(process.env.USHER_LISTEN ?? "", process.env.USHER_REDIS ?? "");
}
