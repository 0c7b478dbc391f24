// A browser game, which the Go test bundles with the SDK and serves from an origin of its own.
import { newClient, reach } from "./client.js";

/** Opens a WebSocket, sends a text, and resolves to the first so many messages. */
function exchange(url, text, count) {
  return new Promise((resolve, reject) => {
    const [socket, messages] = [new WebSocket(url), []];
    socket.onopen = () => socket.send(text);
    socket.onclose = ({ code }) => reject(new Error(`${url} closed with ${code}`));
    socket.onmessage = ({ data }) => {
      if (messages.push(data) < count) return;
      resolve(messages);
      socket.close();
    };
  });
}

globalThis.play = async (serverURL, appId) => {
  const sdk = newClient({ serverURL, appId });
  const { token } = await sdk.authV1.loginAnonymous();

  const [{ region, host, port }] = await sdk.discoveryV2.getPingServiceEndpoints();
  const pings = await Promise.all(["/ws", "/"].map((path) => exchange(`wss://${host}:${port}${path}`, path, 1)));

  const lobby = await sdk.lobbiesV3.createLobby({ playerAuth: token }, { visibility: "public", region });
  const listed = await sdk.lobbiesV3.listActivePublicLobbies();
  const { exposedPort } = await reach(sdk, lobby.roomId);
  const [welcome, echo] = await exchange(`wss://${exposedPort.host}:${exposedPort.port}/?token=${token}`, "42", 2);

  // An error must be readable across origins too, and a developer's route must not be.
  const failure = (call) => call.then(String, (error) => `${error.name} ${error.statusCode ?? ""}`.trim());
  return {
    pings: pings.flat(),
    lobby,
    listed: listed.map(({ roomId }) => roomId),
    transport: exposedPort.transportType,
    welcome: JSON.parse(welcome),
    echo: JSON.parse(echo),
    missingLobby: await failure(sdk.lobbiesV3.getLobbyInfoByRoomId("missing")),
    developerRoute: await failure(sdk.roomsV2.getRoomInfo(lobby.roomId)),
  };
};
