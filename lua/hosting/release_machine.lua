-- Gives back a claim that no process has used.
--
-- Request  machine, process
-- Reply    nothing
-- Twice    the second run finds no claim
local machines = require("hosting.lib.machines")
local operation = require("lib.operation")

return operation.write_global(function(ctx, request)
  local machine = machines.get(ctx, request.machine)
  if machine and machine.claims then
    machine.claims[request.process] = nil
    machines.save(ctx, machine)
  end
end)
