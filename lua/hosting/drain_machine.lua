-- Drains a machine, or undoes that, if it is within the caller's reach.
--
-- Request  machine, drained, and the caller's reach
-- Reply    changed, and fleets: each "env/fleet" that it may have processes of; or not_found or forbidden
-- Twice    the second run finds it so, and writes no second audit entry
local audit = require("lib.audit")
local machines = require("hosting.lib.machines")
local operation = require("lib.operation")

return operation.write_global(function(ctx, request)
  local machine, reach = machines.get(ctx, request.machine), request.reach
  if not machine then
    return { "not_found", "there is no machine with this id" }
  elseif reach.env and machine.env ~= reach.env or reach.fleet and machine.fleet ~= reach.fleet then
    return { "forbidden", "this machine serves more than this key reaches" }
  end
  local drained = request.drained or nil
  local changed = machine.drained ~= drained
  if changed then
    machine.drained = drained
    machines.save(ctx, machine)
    local action = drained and "machine.drain" or "machine.undrain"
    audit.add(ctx, action, machine.id, "env", machine.env or "", "fleet", machine.fleet or "")
  end
  return { changed = changed, fleets = machines.fleets(machine) }
end)
