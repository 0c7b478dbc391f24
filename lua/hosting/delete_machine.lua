-- Forgets a machine whose agent is silent, if it is within the caller's reach.
--
-- Request  machine, and the caller's reach
-- Reply    fleets: each "env/fleet" that it may have processes of; or not_found, forbidden or machine_in_use
-- Twice    the second run finds no machine, and its processes are lost in their own time
local audit = require("lib.audit")
local machines = require("hosting.lib.machines")
local operation = require("lib.operation")

return operation.write_global(function(ctx, request)
  local machine, refusal = machines.get_within(ctx, request.machine, request.reach)
  if not machine then
    return refusal
  elseif not machines.is_silent(ctx, machine) then
    return { "machine_in_use", "its agent has reported within the last 6 s; stop that first" }
  end
  machines.forget(ctx, machine)
  audit.add(ctx, "machine.delete", machine.id, "env", machine.env or "", "fleet", machine.fleet or "")
  return { fleets = machines.fleets(machine) }
end)
