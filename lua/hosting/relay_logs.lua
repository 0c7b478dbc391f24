-- Carries one chunk of a process's or a build's output from its agent to the front end that asked, which
-- need not be the one that the agent talks to. Each step is a call.
--
-- KEYS   the global keys (lib/global_keys.lua)
-- ARGV   machine, the order's id, and a step: "ask" and the order as JSON; "answer" and the chunk as
--        JSON; "read"; or "forget"
-- Reply  "ok", and for "read" the chunk or ""; or unavailable
-- Twice  each step does the same again
local args = require("lib.args")
local kept = require("lib.global_kept")
local machines = require("hosting.lib.machines")
local signals = require("lib.signals")
local writes = require("lib.writes")

local KEPT_MS = 30000

local id, order, step, body = args.take(4)
local ask = "logs " .. id .. " " .. order
local answer = ask .. " answer"

if step == "read" then
  return { "ok", kept.get(answer) or "" }
elseif step == "ask" then
  local machine = machines.get(id)
  if not machine or machines.is_silent(machine) then
    return { "unavailable", "machine " .. id .. ", which keeps this log, is silent" }
  end
  kept.put(ask, body, KEPT_MS)
  machines.records.file(ask, true)
  signals.machine(id)
elseif step == "forget" then
  kept.forget(ask)
  kept.forget(answer)
  machines.records.file(ask, false)
elseif kept.get(ask) then
  kept.put(answer, body, KEPT_MS)
  signals.logs(order)
end
writes.flush()
return { "ok" }
