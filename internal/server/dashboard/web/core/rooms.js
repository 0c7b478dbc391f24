import { call, path } from "./api.js";

/**
 * Counts the rooms of a game server that match some filters of the API's list.
 * @param {{env: string, name: string}} fleet
 * @param {Record<string, string | number | boolean>} filters
 * @param {AbortSignal} [signal]
 * @returns {Promise<number>}
 */
export const countRooms = async ({ env, name }, filters, signal) =>
  (await call("GET", path`/envs/${env}/rooms`, { query: { ...filters, fleet: name, limit: 1 }, signal })).total;
