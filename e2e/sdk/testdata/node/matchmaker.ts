// Uses each method of the client once, and takes one webhook.
import assert from "node:assert/strict";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { buffer } from "node:stream/consumers";
import { Client, UsherError, verifyWebhook } from "@usher-rooms/sdk";

const usher = new Client();
const secret = process.env.SECRET ?? "";
const refusal = (code: string) => (error: unknown) => error instanceof UsherError && error.code === code;

const player = "a/b ü?";
const seats = await usher.reserve("arena", { players: [player], team: "red", data: { [player]: { mmr: 1 } } });
assert.deepEqual([seats.team, seats.tickets[0].player, seats.room.held], ["red", player, 1]);
assert.equal((await usher.player(player)).seats[0].room, "arena/match");
await usher.freeSeat("arena", "match", player);
assert.equal((await usher.room("arena", "match")).held, 0);

const keyed = () => usher.reserve("arena", { players: ["bo"] }, { idempotencyKey: "party-1" });
const first = await keyed();
assert.deepEqual((await keyed()).tickets, first.tickets);
await usher.freeReservation("arena", first.id);
assert.equal((await usher.freeRooms("arena", { min_free: 2, where: { mode: { not: "x" } } })).length, 1);
assert.deepEqual(await usher.freeRooms("arena", { attributes: { mode: "none" } }), []);
assert.equal((await usher.connection("arena", "match")).status, "active");
assert.deepEqual(await usher.regions(), []);

await assert.rejects(usher.reserve("arena", { players: ["a", "b", "c"] }), refusal("no_room"));
await assert.rejects(usher.createRoom("arena", { region: "eu" }), refusal("no_deployment"));
await assert.rejects(usher.updateRoom("arena", "match", { private: true }), refusal("not_hosted"));
await assert.rejects(usher.suspendRoom("arena", "match"), refusal("not_hosted"));
await assert.rejects(usher.removePlayer("arena", "match", ".."), refusal("invalid_request"));
await assert.rejects(new Client({ key: " " }).room("arena", "match"), /USHER_KEY/);
await usher.kickPlayer("arena", "match", "cy");
await usher.removePlayer("arena", "match", "cy");
assert.equal((await usher.eventPage("arena")).events.at(-1)?.type, "player.removed");

const receiver = createServer(async (request, response) => {
  const body = await buffer(request);
  assert.throws(() => verifyWebhook("another secret of 16", request.headers, body), refusal("unauthorized"));
  assert.throws(() => verifyWebhook("", request.headers, body), refusal("unauthorized"));
  assert.throws(() => verifyWebhook(secret, request.headers, `${body} `), refusal("unauthorized"));
  const event = verifyWebhook(secret, request.headers, body);
  const now = Date.now;
  Date.now = () => now() + 301_000;
  assert.throws(() => verifyWebhook(secret, request.headers, body), /5 minutes/);
  Date.now = now;
  console.log("event", event.type, JSON.stringify(event.result));
  response.end();
}).listen(0, "127.0.0.1", () => console.log("receiving", (receiver.address() as AddressInfo).port));
process.on("SIGUSR2", () => usher.deleteRoom("arena", "match"));
