// Calls every operation that the SDK has. Each must be served, or say what to use instead.
import assert from "node:assert/strict";
import { callServed } from "./served.js";
import { developer, report } from "./studio.js";
import { unserved } from "./unserved.js";

const membersOf = (object) =>
  Object.getOwnPropertyNames(Object.getPrototypeOf(object)).filter((name) => name !== "constructor");

const sdk = developer();
const all = membersOf(sdk).flatMap((area) => membersOf(sdk[area]).map((name) => `${area}.${name}`));

// An operation counts as served once a call of it has resolved, which takes a reply that the SDK accepts.
const served = new Set();
const watch = (client) =>
  Object.fromEntries(
    membersOf(client).map((area) => {
      const calls = membersOf(client[area]).map((name) => [
        name,
        async (...args) => {
          const reply = await client[area][name](...args);
          served.add(`${area}.${name}`);
          return reply;
        },
      ]);
      return [area, Object.fromEntries(calls)];
    }),
  );

const declined = [];
await callServed(watch, async (appId) => {
  for (const [area, { instead, calls }] of Object.entries(unserved)) {
    for (const [name, args] of Object.entries(calls)) {
      await assert.rejects(developer(appId)[area][name](...args), (error) => {
        assert.equal(error.statusCode, 501, `${area}.${name}: ${error}`);
        assert.match(JSON.parse(error.body).message, instead, `${area}.${name}: ${error.body}`);
        return true;
      });
      declined.push(`${area}.${name}`);
    }
  }
});

assert.deepEqual([...served, ...declined].sort(), all.sort());
report({ served: served.size, all: all.length });
