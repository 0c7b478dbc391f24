-- Carries a machine's drain, or its undoing, to a page of the fleet's processes there. The machine's
-- reports do the same, but later.
--
-- Request  machine, drained, cursor
-- Reply    cursor
-- Twice    it answers the same
local hosting = require("hosting.lib.hosting")
local operation = require("lib.operation")
local processes = require("hosting.lib.processes")
local signals = require("lib.signals")

local PAGE = 100

return operation.write(function(ctx, request)
  local ids = hosting.range(ctx, "machine " .. request.machine .. " ", PAGE, request.cursor)
  for _, id in ipairs(ids) do
    local p = processes.get(ctx, id)
    p.drained = request.drained or nil
    processes.save(ctx, p)
    signals.fleet(ctx)
  end
  return { cursor = ids[PAGE] or "" }
end)
