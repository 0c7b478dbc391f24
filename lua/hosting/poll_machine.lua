-- Reads where a machine's orders may lie, and its orders for logs, which belong to no fleet.
--
-- Request  machine, and done: the ids of the orders for logs that are done
-- Reply    fleets, each "env/fleet"; and orders for logs, each as JSON
-- Twice    it answers the same
local expiring = require("lib.expiring")
local machines = require("hosting.lib.machines")
local operation = require("lib.operation")

return operation.write_global(function(ctx, request)
  local machine, prefix, asks = machines.get(ctx, request.machine), "logs " .. request.machine .. " ", {}
  for _, order in ipairs(request.done) do
    machines.records.file(ctx, prefix .. order, false)
  end
  for _, order in ipairs(machines.records.range(ctx, prefix, 100)) do
    local ask = expiring.get(ctx, prefix .. order)
    if ask then
      asks[#asks + 1] = ask
    else
      machines.records.file(ctx, prefix .. order, false)
    end
  end
  return { fleets = machine and machines.fleets(machine) or {}, orders = asks }
end)
