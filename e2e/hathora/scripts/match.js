// A whole match: app, upload, build, deployment, room, connect, suspend, wake in another process, destroy.
import assert from "node:assert/strict";
import { reach, until } from "./client.js";
import { claimsOf, developer, join, like, player, refused, region, report, ship } from "./studio.js";

const { sdk, app, deployment, parts } = await ship("arena");
const { appId } = app;
const ada = player(appId);
const { token } = await ada.authV1.loginAnonymous();
const roomId = "final";

/** Joins the room, and checks what its process was given. */
async function enter(processId, roomConfig) {
  const { exposedPort, additionalExposedPorts } = await reach(ada, roomId);
  const seat = await join(exposedPort, token);
  assert.equal(seat.player, claimsOf(token).id);
  like(seat.env, {
    GAME_MODE: "duel",
    HATHORA_APP_ID: appId,
    HATHORA_PROCESS_ID: processId,
    HATHORA_DEPLOYMENT_ID: deployment.deploymentId,
    HATHORA_BUILD_TAG: "1.0.0",
    HATHORA_REGION: region,
    HATHORA_ROOMS_PER_PROCESS: "1",
    HATHORA_INITIAL_ROOM_ID: roomId,
    HATHORA_INITIAL_ROOM_CONFIG: roomConfig,
    HATHORA_HOSTNAME: exposedPort.host,
    HATHORA_DEFAULT_PORT: String(exposedPort.port),
    HATHORA_VOICE_PORT: String(additionalExposedPorts[0].port),
    HATHORA_ALLOCATED_CPU: "0.25",
    HATHORA_ALLOCATED_MEMORY_MB: "128",
  });
  assert.deepEqual(await seat.play({ move: "e4" }), { move: "e4" });
  seat.leave();
  return exposedPort;
}

const stopOf = (id) =>
  until(
    `${id} to stop`,
    () => sdk.processesV3.getProcess(id),
    (process) => process.status === "stopped",
  );

const first = await sdk.roomsV2.createRoom({ region, roomConfig: '{"round": 1}' }, appId, roomId);
like(first, { roomId, status: "starting", exposedPort: undefined });
const address = await enter(first.processId, '{"round": 1}');

const other = await developer().appsV2.createApp({ appName: "other", authConfiguration: { anonymous: {} } });
const stranger = await player(other.appId).authV1.loginAnonymous();
await assert.rejects(join(address, stranger.token), /401/);

await sdk.roomsV2.updateRoomConfig(roomId, { roomConfig: "round two, which is no JSON" });
await sdk.roomsV2.suspendRoomV2Deprecated(roomId);
await stopOf(first.processId);
like(await sdk.roomsV2.getRoomInfo(roomId), { status: "scheduling", currentAllocation: null });

// Backends repeat the call until it has an address.
const second = await until(
  "the room to wake",
  () => sdk.roomsV2.resumeRoom(roomId),
  (room) => room.exposedPort && room.processId,
);
assert.notEqual(second.processId, first.processId);
assert.deepEqual(await enter(second.processId, "round two, which is no JSON"), second.exposedPort);
const { allocations, currentAllocation } = await sdk.roomsV2.getRoomInfo(roomId);
assert.deepEqual(
  allocations.map((stay) => [stay.processId, stay.unscheduledAt !== null]),
  [
    [first.processId, true],
    [second.processId, false],
  ],
);
assert.deepEqual(currentAllocation, allocations[1]);

await sdk.roomsV2.destroyRoom(roomId);
await stopOf(second.processId);
like(await sdk.roomsV2.getRoomInfo(roomId), { status: "destroyed", currentAllocation: null });
await refused(ada.roomsV2.getConnectionInfo(roomId), 404);

report({ appId, roomId, parts });
