// The game of e2e/sdk, in TypeScript.
import { type AddressInfo, createServer, type Socket } from "node:net";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { GameServer, type Phase, type Room } from "@usher-rooms/sdk";

const sockets = new Map<Socket, string>();

function done(...words: unknown[]) {
  console.log(words.join(" "));
  if (process.env.FAIL) throw new Error("the game has a bug");
}

const usher = new GameServer({
  onOpen: (room) => done("open", room.name, JSON.stringify(room.config)),
  onSuspend: (room) => sleep(100).then(() => done("saved", room.name)),
  onDrain: (_, drain) => done("drain", drain.cause),
  onUndrain: () => done("undrain"),
  onError: (error) => done("error", error.message, error.code),
  onClose(room, reason) {
    end(room, "closed");
    done("close", reason);
  },
  onKick(_, player) {
    for (const [socket, owner] of sockets) if (owner === player) socket.destroy();
    done("kick", player);
  },
});

function nextMatch() {
  if (!usher.hosted) usher.addRoom({ name: "match", teams: { red: { capacity: 2 }, blue: { capacity: 2 } } });
}

function end(room: Room, result: unknown) {
  room.end(result);
  nextMatch();
}

async function play(socket: Socket) {
  const reader = createInterface({ input: socket }).on("error", () => {});
  socket.on("close", () => reader.close());
  const lines = reader[Symbol.asyncIterator]();
  const ticket = String((await lines.next()).value).replace("join ", "");
  const room = await usher.room();
  const player = await room?.join(ticket);
  if (!room || !player?.ok)
    return socket.end(`refused ${player?.ok === false ? player.error.code : "room_not_found"}\n`, () =>
      socket.destroy(),
    );
  sockets.set(socket, player.player);
  socket.write(`${["welcome", player.player, player.team, JSON.stringify(player.data)].join(" ")}\n`);
  for await (const line of lines) {
    const [verb, first, ...rest] = line.split(" ");
    if (verb === "set") room.setAttributes({ [first]: rest.join(" ") });
    if (verb === "phase") room.setPhase(first as Phase);
    if (verb === "config") socket.write(`config ${JSON.stringify(room.config)}\n`);
    if (verb === "end") end(room, JSON.parse(line.slice("end ".length)));
  }
  sockets.delete(socket);
  player.leave();
  console.log("left", player.player);
}

nextMatch();
const listener = createServer(play).listen(Number(process.env.PORT), "127.0.0.1", () => {
  console.log(`listening 127.0.0.1:${(listener.address() as AddressInfo).port}`);
});
// It exits only once the SDK has let go of everything.
process.on("SIGTERM", async () => {
  listener.close();
  for (const socket of sockets.keys()) socket.destroy();
  console.log("closed", await usher.close());
});
