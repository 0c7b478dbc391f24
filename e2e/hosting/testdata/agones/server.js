// A server on Agones's own SDK. A line such as ["beta.getListValues", "players"] makes that call, and is answered with
// its JSON. ["seen"] gives the states that the watch has shown, and ["hang"] stops the pings.
import { createServer } from "node:net";
import { createInterface } from "node:readline";
import AgonesSDK from "@google-cloud/agones-sdk";

const sdk = new AgonesSDK();
await sdk.connect();
const pings = setInterval(() => sdk.health(), 500);
const states = [];
let last;
await new Promise((resolve) => {
  sdk.watchGameServer((server) => {
    last = server;
    if (states.at(-1) !== server.status.state) console.log("state", states[states.push(server.status.state) - 1]);
    resolve();
  });
});

const own = {
  seen: () => states,
  labels: () => Object.fromEntries(last.objectMeta.labelsMap),
  annotations: () => Object.fromEntries(last.objectMeta.annotationsMap),
  hang: () => clearInterval(pings),
  port: () => process.env.AGONES_SDK_HTTP_PORT,
};

async function call(name, ...args) {
  const [first, second] = name.split(".");
  try {
    return await (own[name]?.bind() ?? (second ? sdk[first][second].bind(sdk[first]) : sdk[first].bind(sdk)))(...args);
  } catch (error) {
    return `failed ${error.code ?? error.message}`;
  }
}

createServer((socket) => {
  createInterface({ input: socket })
    .on("line", async (line) => socket.end(JSON.stringify((await call(...JSON.parse(line))) ?? null)))
    .on("error", () => {});
}).listen(process.env.PORT, () => console.log("listening"));
