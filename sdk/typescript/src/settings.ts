import { hostname } from "node:os";
import type { GameServerOptions } from "./options.js";
import { Transport } from "./transport.js";
import type { Schemas } from "./wire.js";

/** Where usher is, and who this server is to it. */
export interface Settings {
  transport: Transport;
  /** The path of the fleet. */
  fleet: string[];
  instance: string;
  region?: string;
  connect: Schemas["Connect"];
  /** It is set when usher has started the process. */
  roomsFile?: string;
}

/** Returns nothing for a server that runs alone, and throws what is wrong. */
export function readSettings(options: GameServerOptions): Settings | undefined {
  const variables = process.env;
  const roomsFile = variables.USHER_ROOMS_FILE || undefined;
  // usher knows a process that it started by its variables, whatever the game was built with.
  const read = (name: "url" | "key" | "env" | "fleet" | "region" | "instance") => {
    const variable = variables[`USHER_${name.toUpperCase()}`];
    return (roomsFile ? variable || options[name] : options[name] || variable) || undefined;
  };
  const [url, fleet] = [read("url"), read("fleet")];
  let instance = read("instance");
  if (roomsFile && !(url && instance)) {
    throw new Error("USHER_ROOMS_FILE is set without USHER_URL and USHER_INSTANCE; pass on all the USHER_* variables");
  }
  if (!url) {
    if (read("key")) throw new Error("a key is set, but no URL; set url or USHER_URL");
    if (options.alone || variables.USHER_ALONE === "1") return undefined;
    throw new Error("no URL is set; set url or USHER_URL, or to try the game without usher, alone or USHER_ALONE=1");
  }
  if (!fleet) throw new Error("fleet or USHER_FLEET is required");

  const { host, port, transport, ...rest } = options.connect ?? {};
  // A hosted game knows only the port that it binds, and usher keeps the address that a report leaves out.
  const connect: Schemas["Connect"] = roomsFile
    ? rest
    : {
        host: host || variables.USHER_PUBLIC_HOST,
        port: port || readPort(variables.USHER_PUBLIC_PORT),
        transport: transport || variables.USHER_TRANSPORT,
        ...rest,
      };
  if (!instance && !connect.port) {
    throw new Error("set connect.port or instance, to tell this server from others on its host");
  }
  instance ??= `${hostname()}:${connect.port}`;
  const path = ["envs", read("env") ?? "dev", "fleets", fleet];
  return {
    transport: new Transport(url, read("key")),
    fleet: path,
    instance,
    region: read("region"),
    connect,
    roomsFile,
  };
}

function readPort(text: string | undefined): number | undefined {
  if (!text) return undefined;
  if (!/^\d+$/.test(text) || Number(text) < 1 || Number(text) > 65535) {
    throw new Error(`USHER_PUBLIC_PORT: ${JSON.stringify(text)} is not a port from 1 to 65535`);
  }
  return Number(text);
}

/** Returns the config of the rooms of a server that runs alone. */
export function readLocalConfig(): unknown {
  try {
    return process.env.USHER_ROOM_CONFIG ? JSON.parse(process.env.USHER_ROOM_CONFIG) : undefined;
  } catch {
    throw new Error('USHER_ROOM_CONFIG is not JSON; write it like {"map": "docks"}');
  }
}
