import { uniqueName } from "./players.js";
import { admit, beat, closeRoom, readRoom, reserve } from "./usher.js";
import { checked, verify } from "./verify.js";

/** One room's life: it opens, a player fills it, usher closes it, and its server ends it. */
export const match = checked((/** @type {import("./environment.js").Run} */ { passing }) => {
  const name = uniqueName();
  const player = `${name}-a`;
  /** Beats, and returns the commands. @param {object} state */
  const report = (state) => {
    const { errors, commands } = beat(passing, {
      instance: name,
      rooms: [{ name, session: name, capacity: 1, ...state }],
    });
    verify("every report is taken", errors.length === 0, errors[0]);
    return commands.map((command) => command.do);
  };

  report({});
  const opened = readRoom(passing, name);
  verify("a first beat opens the room", opened?.placement === "open", opened ?? `${name} is missing`);

  for (const { ticket } of reserve(passing, { players: [player], room: name }).tickets) admit(passing, name, ticket);
  report({ players: [player] });
  const filled = readRoom(passing, name);
  const seat = filled?.roster?.find((entry) => entry.player === player)?.seat;
  verify("a player who connects counts once", seat === "connected" && filled?.players === 1, filled);
  verify("a room with no free seat is full", filled?.placement === "full", filled);

  closeRoom(passing, name);
  const commands = report({ players: [player] });
  verify("the server of a closed room is told", commands.includes("close"), commands);

  report({ phase: "ended", result: { winner: player } });
  report({ players: [player] });
  const ended = readRoom(passing, name);
  verify("an ended room is gone, even after a late beat", !ended, ended);
});
