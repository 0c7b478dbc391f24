-- Applies a change of a fleet's timers, drains or version to one page of its rooms. The reaper does the same.
--
-- Reply    nothing when every room has it, else "again"
-- Twice    the second run takes the next page
local deadlines = require("rooms.lib.deadlines")
local operation = require("lib.operation")

return operation.write(function(ctx)
  return deadlines.review(ctx, 100) and { "again" } or nil
end)
