// What a studio's own tools and game client do. The Go test gives the variables.
import assert from "node:assert/strict";
import { on } from "node:events";
import { readFileSync } from "node:fs";
import WebSocket from "ws";
import { newClient } from "./client.js";

export const { USHER_URL: serverURL, USHER_KEY: hathoraDevToken, REGION: region } = process.env;
export const archive = () => readFileSync(process.env.ARCHIVE);

export const developer = (appId) => newClient({ serverURL, hathoraDevToken, appId });
export const player = (appId) => newClient({ serverURL, appId });

export const authConfiguration = { anonymous: {}, nickname: {} };

export const settings = {
  containerPort: 7777,
  transportType: "tcp",
  additionalContainerPorts: [{ name: "voice", port: 7778, transportType: "udp" }],
  env: [{ name: "GAME_MODE", value: "duel" }],
  idleTimeoutEnabled: true,
  roomsPerProcess: 1,
  requestedCPU: 0.25,
  requestedMemoryMB: 128,
};

/** Sends a build's parts at once and with no token, and then the list of them. */
export async function upload({ uploadParts, maxChunkSize, completeUploadPostRequestUrl }, bytes) {
  assert.equal(uploadParts.length, Math.ceil(bytes.length / maxChunkSize));
  const parts = uploadParts.map(async ({ partNumber, putRequestUrl }) => {
    const body = bytes.subarray((partNumber - 1) * maxChunkSize, partNumber * maxChunkSize);
    const reply = await fetch(putRequestUrl, { method: "PUT", body });
    assert.equal(reply.status, 200, await reply.text());
    assert.ok(reply.headers.get("ETag"));
    return `<Part><PartNumber>${partNumber}</PartNumber><ETag>${reply.headers.get("ETag")}</ETag></Part>`;
  });
  const body = `<CompleteMultipartUpload>${(await Promise.all(parts)).join("")}</CompleteMultipartUpload>`;
  const headers = { "Content-Type": "application/xml" };
  const reply = await fetch(completeUploadPostRequestUrl, { method: "POST", headers, body });
  assert.equal(reply.status, 200, await reply.text());
}

/** Makes an app, and takes the game server from its archive to a deployment. */
export async function ship(appName, makeClient = developer) {
  const app = await makeClient().appsV2.createApp({ appName, authConfiguration });
  const sdk = makeClient(app.appId);
  const bytes = archive();
  const created = await sdk.buildsV3.createBuild({ buildTag: "1.0.0", buildSizeInBytes: bytes.length });
  like(created, { status: "created", buildTag: "1.0.0", startedAt: null, finishedAt: null });
  await upload(created, bytes);
  const output = await textOf(await sdk.buildsV3.runBuild(created.buildId));
  const build = await sdk.buildsV3.getBuild(created.buildId);
  assert.equal(build.status, "succeeded", output);
  assert.match(output, /COPY gameserver/);
  const deployment = await sdk.deploymentsV3.createDeployment({ ...settings, buildId: build.buildId });
  return { sdk, app, build, deployment, parts: created.uploadParts.length };
}

/** Resolves once the game server has welcomed a player. */
export async function join({ host, port }, token) {
  const socket = new WebSocket(`ws://${host}:${port}/?token=${token}`);
  const messages = on(socket, "message");
  const next = async () => JSON.parse((await messages.next()).value[0]);
  return {
    ...(await next()),
    play(move) {
      socket.send(JSON.stringify(move));
      return next();
    },
    leave: () => socket.terminate(),
  };
}

export const claimsOf = (token) => JSON.parse(Buffer.from(token.split(".")[1], "base64url"));

export const textOf = (stream) => new Response(stream).text();

/** Compares the fields that are wanted, and no others. */
export function like(got, wanted) {
  assert.deepEqual(Object.fromEntries(Object.keys(wanted).map((key) => [key, got[key]])), wanted);
}

/** Expects an error that the SDK knows for the operation. */
export const refused = (call, statusCode) => assert.rejects(call, { name: "ApiError", statusCode });

/** Hands a value to the Go test. */
export const report = (value) => console.log(`RESULT ${JSON.stringify(value)}`);
