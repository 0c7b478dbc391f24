-- Sets aside what a new process takes on the fullest machine that has it, until the agent counts it.
--
-- Request  process, env, fleet, and the need (hosting/lib/fit.lua) as JSON
-- Reply    machine, with its id, region and runtime. Or else full, with its cause; unsure, when that may change
--          in a moment; and has_machines, when the region has some
-- Twice    the second run claims the same machine again
local expiring = require("lib.expiring")
local fit = require("hosting.lib.fit")
local machines = require("hosting.lib.machines")
local operation = require("lib.operation")

local REMEMBERED_MS = 30000

return operation.write_global(function(ctx, request)
  local need, process = cjson.decode(request.need), request.process
  need.env, need.fleet = request.env, request.fleet
  -- Claims can come faster than the reapers forget them.
  expiring.expire(ctx, 2)
  local machine, takes = machines.get(ctx, expiring.get(ctx, "claim " .. process) or ""), need.takes
  machine = machine or fit.choose(ctx, need)
  if not machine then
    local cause, unsure = fit.explain(ctx, need)
    local has_machines = #machines.records.range(ctx, "region " .. need.region .. " ", 1) > 0
    return { full = { cause = cause, unsure = unsure, has_machines = has_machines } }
  end
  local fleet_name = need.env .. "/" .. need.fleet
  machine.claims = machine.claims or {}
  machine.claims[process] =
    { at = ctx.now, fleet = fleet_name, cpu = takes.cpu, memory = takes.memory, ports = takes.ports }
  machines.save(ctx, machine)
  expiring.put(ctx, "claim " .. process, machine.id, REMEMBERED_MS)
  return { machine = { id = machine.id, region = machine.region, runtime = machine.runtime } }
end)
