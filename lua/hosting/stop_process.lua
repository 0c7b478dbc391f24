-- Has a process stopped. Its rooms fare as after a crash.
--
-- Request  process
-- Reply    nothing; or not_found
-- Twice    the second run finds it stopping, and writes no second audit entry
local audit = require("lib.audit")
local lifecycle = require("hosting.lib.lifecycle")
local operation = require("lib.operation")
local processes = require("hosting.lib.processes")

return operation.write(function(ctx, request)
  local p = lifecycle.open(ctx, request.process)
  if not p then
    return lifecycle.NOT_FOUND
  elseif processes.is_up(p) or p.revivable then
    p.revivable = nil
    lifecycle.stop(ctx, p, "operator")
    processes.save(ctx, p)
    audit.add(ctx, "process.stop", p.id)
  end
end)
