-- Reads the part of a fleet that is small enough for one script.
--
-- Reply    entries (internal/server/backup/kinds.go), of which there are none if there is no such fleet
-- Twice    it writes nothing
local deployments = require("hosting.lib.deployments")
local drains = require("rooms.lib.drains")
local hosting = require("hosting.lib.hosting")
local meta = require("lib.meta")
local operation = require("lib.operation")

-- Every field of the fleet's own hash is exported, but for those that an import works out anew, and
-- those that only speak of this store.
local LEFT_OUT = " format upgrade rooms players held suspended processes drains hosting event_bytes"
  .. " alive_until resumed_at excused_at excused_ms sweep_at review review_instance import import_until "
  .. "query_shapes command_stamp "

return operation.read(function(ctx)
  if not ctx.exists then
    return { entries = {} }
  end
  local entries, names = { { "layout", tostring(meta.layout(ctx)) } }, {}
  for name in pairs(ctx.meta) do
    if not string.find(LEFT_OUT, " " .. name .. " ", 1, true) then
      names[#names + 1] = name
    end
  end
  table.sort(names)
  for _, name in ipairs(names) do
    entries[#entries + 1] = { "setting", name, ctx.meta[name] }
  end
  for filter, deadline in pairs(drains.all(ctx)) do
    entries[#entries + 1] = { "drain", filter, deadline }
  end
  for _, deployment in ipairs(deployments.all(ctx)) do
    entries[#entries + 1] =
      { "deployment", hosting.text(ctx, "v " .. deployment.version), deployments.spec(ctx, deployment.version) }
  end
  return { entries = entries }
end)
