-- Reads one page of a fleet's suspended rooms, or of its destroyed ones.
--
-- Request  status, cursor, size
-- Reply    cursor, now, rooms
-- Twice    it writes nothing
local dormant = require("hosting.lib.dormant")
local operation = require("lib.operation")

return operation.read(function(ctx, request)
  local entries, list = dormant.entries(ctx, request.status, request.size, request.cursor), {}
  for _, entry in ipairs(entries) do
    local room, status = dormant.open(ctx, string.match(entry, "%S+$"))
    list[#list + 1] = status == request.status and dormant.describe(room) or nil
  end
  return { cursor = entries[request.size] or "", now = ctx.now, rooms = list }
end)
