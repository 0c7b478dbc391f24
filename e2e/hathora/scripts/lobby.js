// Players with no developer token: login, lobby, list, and join by short code.
import assert from "node:assert/strict";
import { reach } from "./client.js";
import { claimsOf, join, like, player, refused, region, report, ship } from "./studio.js";

const { appId } = (await ship("party")).app;
const [ada, bob] = [player(appId), player(appId)];
const adas = (await ada.authV1.loginNickname({ nickname: "Ada" })).token;
const bobs = (await bob.authV1.loginAnonymous()).token;

const create = (visibility, shortCode) =>
  ada.lobbiesV3.createLobby({ playerAuth: adas }, { visibility, region, roomConfig: visibility }, appId, shortCode);
const open = await create("public");
const hidden = await create("private", "4711");
like(hidden, { shortCode: "4711", createdBy: claimsOf(adas).id });
assert.deepEqual(await bob.lobbiesV3.listActivePublicLobbies(), [open]);

await refused(bob.lobbiesV3.getLobbyInfoByShortCode("4712"), 404);
const found = await bob.lobbiesV3.getLobbyInfoByShortCode("4711");
assert.deepEqual(found, hidden);

const host = await join((await reach(ada, hidden.roomId)).exposedPort, adas);
const guest = await join((await reach(bob, found.roomId)).exposedPort, bobs);
assert.deepEqual([host.player, guest.player], [claimsOf(adas).id, claimsOf(bobs).id]);
assert.notEqual(host.player, guest.player);
like(guest.env, {
  HATHORA_PROCESS_ID: host.env.HATHORA_PROCESS_ID,
  HATHORA_INITIAL_ROOM_ID: hidden.roomId,
  HATHORA_INITIAL_ROOM_CONFIG: "private",
});
assert.equal(await guest.play("hello"), "hello");
host.leave();
guest.leave();

await reach(bob, open.roomId);
report({ appId, public: open.roomId, private: hidden.roomId });
