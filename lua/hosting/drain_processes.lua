-- Carries a machine's drain, or its undoing, to a page of the fleet's processes there. The machine's
-- reports do the same, but later.
--
-- Request  machine, its drain, cursor
-- Reply    cursor
-- Twice    it answers the same
local hosting = require("hosting.lib.hosting")
local lifecycle = require("hosting.lib.lifecycle")
local operation = require("lib.operation")
local processes = require("hosting.lib.processes")
local signals = require("lib.signals")

local PAGE = 20

return operation.write(function(ctx, request)
  local ids = hosting.range(ctx, "machine " .. request.machine .. " ", PAGE, request.cursor)
  for _, id in ipairs(ids) do
    local p = processes.get(ctx, id)
    lifecycle.drain(ctx, p, request.drain)
    processes.save(ctx, p)
    signals.fleet(ctx)
  end
  return { cursor = ids[PAGE] or "" }
end)
