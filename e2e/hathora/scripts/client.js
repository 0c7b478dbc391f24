import { HathoraCloud } from "@hathora/cloud-sdk-typescript";

/** The one place that makes the SDK's client, which with no serverURL would call Hathora's own host. */
export function newClient(options) {
  if (!options.serverURL) throw new Error("serverURL must be set");
  return new HathoraCloud(options);
}

/** Reads until the answer is as wanted, for far longer than that should take. */
export async function until(what, read, wanted = Boolean) {
  const deadline = Date.now() + 60_000;
  for (;;) {
    const found = await read();
    if (wanted(found)) return found;
    if (Date.now() > deadline) throw new Error(`waited in vain for ${what}; last seen: ${JSON.stringify(found)}`);
    await new Promise((resolve) => setTimeout(resolve, 100));
  }
}

/** Resolves to a room's connection info once it is active. */
export function reach(sdk, roomId) {
  const read = () => sdk.roomsV2.getConnectionInfo(roomId);
  return until(`${roomId} to be active`, read, (info) => info.status === "active");
}
