-- Gives up a page of the fleet's processes on a machine that was deleted.
--
-- Request  machine, cursor
-- Reply    cursor
-- Twice    the second run finds them stopped
local hosting = require("hosting.lib.hosting")
local lifecycle = require("hosting.lib.lifecycle")
local operation = require("lib.operation")
local processes = require("hosting.lib.processes")

local PAGE = 20

return operation.write(function(ctx, request)
  local ids = hosting.range(ctx, "machine " .. request.machine .. " ", PAGE, request.cursor)
  for _, id in ipairs(ids) do
    lifecycle.lose(ctx, processes.get(ctx, id), "was deleted")
  end
  return { cursor = ids[PAGE] or "" }
end)
