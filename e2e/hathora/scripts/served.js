// Calls each operation that usher serves, and checks what it answers.
import assert from "node:assert/strict";
import { reach, until } from "./client.js";
import {
  authConfiguration,
  claimsOf,
  developer,
  join,
  like,
  player,
  refused,
  region,
  settings,
  ship,
  textOf,
} from "./studio.js";

const each = (list, key) => list.map((item) => item[key]);

/** Wraps each client in watch, and calls whileAppLives before the app is deleted. */
export async function callServed(watch, whileAppLives) {
  const shipped = await ship("tour", (appId) => watch(developer(appId)));
  const { sdk } = shipped;
  const { appId } = shipped.app;
  const tour = { ...shipped, appId, guest: watch(player(appId)) };

  await apps(tour);
  await discovery(tour);
  const token = await logins(tour);
  const deployment = await buildsAndDeployments(tour);
  const processId = await processes(tour, deployment);
  await rooms(tour, processId);
  await lobbies(tour, token);
  await logsAndMetrics(tour, processId, token);
  await stops(tour, processId);
  await whileAppLives(appId);

  await sdk.appsV2.deleteApp();
  await refused(sdk.appsV2.getApp(), 404);
  assert.deepEqual((await sdk.appsV2.getApps()).applications, []);
}

async function apps({ sdk, app, appId, build, deployment }) {
  like(app, { appName: "tour", authConfiguration, deletedAt: null });
  assert.ok(app.appSecret.length >= 32);
  assert.deepEqual(await sdk.appsV2.getApp(), app);

  const renamed = { appName: "renamed", authConfiguration: { anonymous: {} } };
  like(await sdk.appsV2.updateApp(renamed), { ...renamed, appId, appSecret: app.appSecret });
  like(await sdk.appsV2.patchApp({ authConfiguration }), { appName: "renamed", authConfiguration });

  const { applications } = await sdk.appsV2.getApps();
  assert.deepEqual(each(applications, "appId"), [appId]);
  like(applications[0].deployment, { deploymentId: deployment.deploymentId });
  like(applications[0].deployment.build, { buildId: build.buildId, status: "succeeded" });
}

async function discovery({ guest }) {
  const endpoints = await guest.discoveryV2.getPingServiceEndpoints();
  assert.deepEqual(each(endpoints, "region"), [region]);
  assert.ok(endpoints[0].host === "127.0.0.1" && endpoints[0].port > 0);
  assert.deepEqual(await guest.discoveryV1.getPingServiceEndpointsDeprecated(), endpoints);
}

async function logins({ guest }) {
  const anonymous = await guest.authV1.loginAnonymous();
  const named = await guest.authV1.loginNickname({ nickname: "Ada" });
  like(claimsOf(anonymous.token), { type: "anonymous" });
  like(claimsOf(named.token), { type: "nickname", name: "Ada" });
  assert.notEqual(claimsOf(anonymous.token).id, claimsOf(named.token).id);
  return named.token;
}

/** Leaves a deployment of an image, whose one process has space for every room of the tour. */
async function buildsAndDeployments({ sdk, appId, build, deployment: first }) {
  assert.ok(build.imageSize > 0 && build.finishedAt >= build.startedAt && build.startedAt >= build.createdAt);
  like(first, {
    appId,
    buildId: build.buildId,
    buildTag: "1.0.0",
    defaultContainerPort: { name: "default", port: 7777, transportType: "tcp" },
    additionalContainerPorts: settings.additionalContainerPorts,
    env: settings.env,
    idleTimeoutEnabled: true,
    roomsPerProcess: 1,
    requestedCPU: 0.25,
    requestedMemoryMB: 128,
  });

  const { buildId, status } = await sdk.buildsV3.createBuildRegistry({ buildTag: "2.0.0" });
  assert.equal(status, "created");
  const output = await textOf(await sdk.buildsV3.runBuildRegistry(buildId, { image: process.env.IMAGE }));
  assert.equal((await sdk.buildsV3.getBuild(buildId)).status, "succeeded", output);

  const spare = await sdk.buildsV3.createBuild({ buildSizeInBytes: 1 });
  const builds = async () => each((await sdk.buildsV3.getBuilds()).builds, "buildId");
  assert.deepEqual(await builds(), [spare.buildId, buildId, build.buildId]);
  assert.deepEqual(await sdk.buildsV3.deleteBuild(spare.buildId), {});
  assert.deepEqual(await builds(), [buildId, build.buildId]);

  const changes = { buildId, roomsPerProcess: 20, idleTimeoutEnabled: false, deploymentTag: "shared" };
  const second = await sdk.deploymentsV3.createDeployment({ ...settings, ...changes });
  like(second, { ...changes, buildTag: "2.0.0" });
  assert.deepEqual(await sdk.deploymentsV3.getLatestDeployment(), second);
  assert.deepEqual(await sdk.deploymentsV3.getDeployment(first.deploymentId), first);
  assert.deepEqual((await sdk.deploymentsV3.getDeployments()).deployments, [second, first]);
  assert.deepEqual((await sdk.deploymentsV3.getDeployments(appId, "shared")).deployments, [second]);
  assert.deepEqual((await sdk.deploymentsV3.getDeployments(appId, undefined, "1.0.0")).deployments, [first]);
  return second;
}

const processOnce = (sdk, id, status) =>
  until(
    `${id} to be ${status}`,
    () => sdk.processesV3.getProcess(id),
    (process) => process.status === status,
  );

/** Leaves one empty process running. */
async function processes({ sdk, appId }, { deploymentId }) {
  const { processesV2: v2, processesV3: v3 } = sdk;
  const empty = { appId, region, roomsPerProcess: 20, roomsAllocated: 0, terminatedAt: null };
  const created = await v3.createProcess(region);
  like(created, { ...empty, deploymentId, status: "starting", exposedPort: null, startedAt: null });
  const old = await v2.createProcessV2Deprecated(region);
  like(old, { ...empty, deploymentId: 2, status: "starting" });

  const { processId } = created;
  const running = await processOnce(sdk, processId, "running");
  like(running.exposedPort, { name: "default", host: "127.0.0.1", transportType: "tcp" });
  like(running.additionalExposedPorts[0], { name: "voice", transportType: "udp" });
  assert.ok(running.startedAt >= running.createdAt);
  like(await v2.getProcessInfoV2Deprecated(processId), { status: "running", exposedPort: running.exposedPort });
  like(await sdk.processesV1.getProcessInfoDeprecated(processId), { ...empty, exposedPort: running.exposedPort });

  await processOnce(sdk, old.processId, "running");
  await v2.stopProcessV2Deprecated(old.processId);
  await processOnce(sdk, old.processId, "stopped");

  for (const [filter, wanted] of [
    [[], [old.processId, processId]],
    [[["running", "starting"]], [processId]],
    [[["stopped"], [region]], [old.processId]],
    [[undefined, ["Tokyo"]], []],
  ]) {
    assert.deepEqual(each(await v3.getLatestProcesses(appId, ...filter), "processId"), wanted);
    assert.deepEqual(each(await v2.getLatestProcessesV2Deprecated(appId, ...filter), "processId"), wanted);
    like(await v3.getProcessesCountExperimental(appId, ...filter), { count: wanted.length });
    like(await v2.getProcessesCountExperimentalV2Deprecated(appId, ...filter), { count: wanted.length });
  }
  return processId;
}

async function rooms({ sdk, guest, appId }, processId) {
  const { roomsV1: v1, roomsV2: v2 } = sdk;
  const { exposedPort, additionalExposedPorts } = await sdk.processesV3.getProcess(processId);
  like(await v2.createRoom({ region, roomConfig: "one" }, appId, "new"), { roomId: "new", processId });
  await refused(v2.createRoom({ region }, appId, "new"), 400);
  const old = await v1.createRoomDeprecated({ region });

  like(await reach(guest, "new"), { roomId: "new", exposedPort, additionalExposedPorts });
  await reach(guest, old);
  const { host, port, transportType } = exposedPort;
  like(await guest.roomsV1.getConnectionInfoDeprecated(old), { status: "active", host, port, transportType });

  await v2.updateRoomConfig("new", { roomConfig: "two" });
  const room = await v2.getRoomInfo("new");
  like(room, { appId, roomId: "new", status: "active", roomConfig: "two", allocations: [room.currentAllocation] });
  like(room.currentAllocation, { processId, unscheduledAt: null });
  assert.deepEqual(await v1.getRoomInfoDeprecated("new"), room);

  const expectRooms = async (active, inactive) => {
    const ids = async (call) => each(await call, "roomId").sort();
    assert.deepEqual(await ids(v2.getActiveRoomsForProcess(processId)), active.sort());
    assert.deepEqual(await ids(v1.getActiveRoomsForProcessDeprecated(processId)), active);
    assert.deepEqual(await ids(v2.getInactiveRoomsForProcess(processId)), inactive.sort());
    assert.deepEqual(await ids(v1.getInactiveRoomsForProcessDeprecated(processId)), inactive);
  };
  await expectRooms(["new", old], []);
  await v1.suspendRoomDeprecated(old);
  await expectRooms(["new"], [old]);
  await v2.suspendRoomV2Deprecated("new");
  like(await v2.getRoomInfo("new"), { status: "scheduling", currentAllocation: null });

  const resumed = await until(
    "the room to resume",
    () => v2.resumeRoom("new"),
    ({ status }) => status === "active",
  );
  like(resumed, { roomId: "new", processId, exposedPort });
  assert.deepEqual(await v2.resumeRoom("new"), resumed);
  assert.equal((await v2.getRoomInfo("new")).allocations.length, 2);

  await v1.destroyRoomDeprecated(old);
  await v2.destroyRoom("new");
  for (const roomId of ["new", old]) like(await v2.getRoomInfo(roomId), { status: "destroyed" });
  await expectRooms([], ["new", old]);
}

async function lobbies({ sdk, guest, appId }, token) {
  const { lobbiesV2: v2, lobbiesV3: v3 } = guest;
  const auth = { playerAuth: token };
  const mine = { appId, region, createdBy: claimsOf(token).id };
  const initialConfig = { map: "dust" };
  const body = { region, initialConfig };

  const old = await v2.createPublicLobby(auth, body, appId, "old");
  like(old, { ...mine, initialConfig, roomId: "old", visibility: "public", local: false });
  like(await v2.createPrivateLobby(auth, body), { ...mine, initialConfig, visibility: "private", local: false });
  like(await v2.createLocalLobby(auth, body), { ...mine, initialConfig, visibility: "local", local: true });
  like(await v2.createLobbyDeprecated(auth, { ...body, visibility: "private" }), { ...mine, visibility: "private" });
  assert.deepEqual(await v2.listActivePublicLobbiesDeprecatedV2(), [old]);

  const state = { round: 3 };
  like(await sdk.lobbiesV2.setLobbyState("old", { state }), { roomId: "old", state });
  assert.deepEqual(await v2.getLobbyInfo("old"), { ...old, state });

  const wanted = { region, visibility: "public", roomConfig: "duel" };
  const lobby = await v3.createLobby(auth, wanted, appId, "1234", "recent");
  like(lobby, { ...mine, ...wanted, roomId: "recent", shortCode: "1234" });
  assert.deepEqual(await v3.getLobbyInfoByRoomId("recent"), lobby);
  assert.deepEqual(await v3.getLobbyInfoByShortCode("1234"), lobby);
  assert.deepEqual(each(await v3.listActivePublicLobbies(appId, region), "roomId").sort(), ["old", "recent"]);
  assert.deepEqual(await v3.listActivePublicLobbies(appId, "Tokyo"), []);

  await sdk.roomsV2.destroyRoom("old");
  assert.deepEqual(await v3.listActivePublicLobbies(), [lobby]);
}

async function logsAndMetrics({ sdk, guest, appId }, processId, token) {
  const followed = (await sdk.logsV1.getLogsForProcess(processId, appId, true)).pipeThrough(new TextDecoderStream());
  const seat = await join((await reach(guest, "recent")).exposedPort, token);
  const joined = `joined: ${seat.player}\n`;
  let seen = "";
  for await (const text of followed) {
    seen += text;
    if (seen.endsWith(joined)) break;
  }
  assert.ok(seen.endsWith(`starting in ${region}\n${joined}`), seen);
  assert.equal(await textOf(await sdk.logsV1.downloadLogForProcess(processId)), seen);
  assert.equal(await textOf(await sdk.logsV1.getLogsForProcess(processId, appId, false, 1)), joined);

  const { cpu, memory } = await until(
    "a sample of the process's memory",
    () => sdk.processesV3.getProcessMetrics({ processId, metrics: ["cpu", "memory"] }),
    ({ memory }) => memory.some(({ value }) => value > 0),
  );
  assert.deepEqual(each(cpu, "timestamp"), each(memory, "timestamp"));
  assert.ok(Math.abs(memory.at(-1).timestamp - Date.now() / 1000) < 600, "timestamps are in seconds");
  seat.leave();
}

async function stops({ sdk }, processId) {
  await sdk.processesV3.stopProcess(processId);
  const stopped = await processOnce(sdk, processId, "stopped");
  assert.ok(stopped.terminatedAt >= stopped.stoppingAt && stopped.stoppingAt >= stopped.startedAt);
  like(await sdk.roomsV2.getRoomInfo("recent"), { status: "scheduling", currentAllocation: null });
}
