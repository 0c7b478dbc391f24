-- Carries one chunk of a process's or a build's output from its agent to the front end that asked, which
-- need not be the one that the agent talks to. Each step is a call.
--
-- Request  machine, the order's id, and a step: "ask", with the order as JSON in body; "answer", with the chunk
--          as JSON in body; "read"; or "forget"
-- Reply    for "read" the chunk, if it has come; or unavailable
-- Twice    each step does the same again
local expiring = require("lib.expiring")
local machines = require("hosting.lib.machines")
local operation = require("lib.operation")
local signals = require("lib.signals")

local KEPT_MS = 30000

return operation.write_global(function(ctx, request)
  local id, step = request.machine, request.step
  local ask = "logs " .. id .. " " .. request.id
  local answer = ask .. " answer"
  if step == "read" then
    return { chunk = expiring.get(ctx, answer) or nil }
  elseif step == "ask" then
    local machine = machines.get(ctx, id)
    if not machine or machines.is_silent(ctx, machine) then
      return { "unavailable", "machine " .. id .. ", which has this process, is silent" }
    end
    expiring.put(ctx, ask, request.body, KEPT_MS)
    machines.records.file(ctx, ask, true)
    signals.machine(ctx, id)
  elseif step == "forget" then
    expiring.forget(ctx, ask)
    expiring.forget(ctx, answer)
    machines.records.file(ctx, ask, false)
  elseif expiring.get(ctx, ask) then
    expiring.put(ctx, answer, request.body, KEPT_MS)
    signals.logs(ctx, request.id)
  end
end)
