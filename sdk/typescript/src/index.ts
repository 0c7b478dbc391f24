export { Client, type ClientOptions, type Keyed } from "./client.js";
export { UsherError } from "./error.js";
export type { components, paths } from "./openapi.js";
export type { Drain, GameServerOptions, Phase, RoomOptions, Team } from "./options.js";
export type { Admission, Connection, Refusal, Room } from "./room.js";
export { GameServer } from "./server.js";
export { verifyWebhook } from "./webhook.js";
export type { Schemas } from "./wire.js";
