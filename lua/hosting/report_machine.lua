-- Takes what an agent says of its machine.
--
-- Request  machine, its record (hosting/lib/machines.lua); the most machines; and processes: those that its
--          usage counts for the first time, or no longer
-- Reply    its drain (hosting/lib/machines.lua); or too_many_machines
-- Twice    it answers the same
local format = require("lib.format")
local global = require("lib.global_keys")
local machines = require("hosting.lib.machines")
local operation = require("lib.operation")

return operation.write_global(function(ctx, request)
  local machine = request.machine
  local before = machines.get(ctx, machine.id)
  if before then
    machines.renew(ctx, machine, before)
  elseif redis.call("HLEN", global.machines) >= request.most then
    local message = "there are " .. request.most .. " machines already; one that is silent for a day is forgotten"
    return { "too_many_machines", message }
  else
    format.write_global(ctx)
  end
  for _, id in ipairs(machine.claims and request.processes or {}) do
    machine.claims[id] = nil
  end
  machine.heard = ctx.now
  machines.save(ctx, machine)
  return machines.drain_of(machine)
end)
