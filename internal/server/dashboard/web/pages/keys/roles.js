/** @import { Key, Role } from "../../core/types.js" */

/** @type {Record<Role, {label: string, about: string}>} */
export const ROLES = {
  viewer: { label: "Viewer", about: "Reads rooms, players and events. Changes nothing." },
  server: { label: "Server", about: "For a game server: sends heartbeats and admits players." },
  matchmaker: {
    label: "Matchmaker",
    about: "Reads as a viewer, reserves and frees seats, and creates, suspends and deletes rooms.",
  },
  agent: { label: "Agent", about: "For a pool machine: runs its game processes." },
  moderator: { label: "Moderator", about: "Reads as a viewer, kicks and removes players, and closes rooms." },
  deployer: {
    label: "Deployer",
    about: "Reads as a viewer, deploys and rolls back, and so runs code on your machines.",
  },
  admin: { label: "Admin", about: "Does everything, which includes making keys and running code on your machines." },
};

/** Returns where a key works, in words that can end a sentence. @param {Key} key */
export const reach = ({ env, fleet }) => `${fleet ?? "every game server"} in ${env ?? "every environment"}`;
