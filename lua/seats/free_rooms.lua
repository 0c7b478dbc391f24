-- Lists fresh, open, public rooms, in the order in which a search would find them.
--
-- Request  hashes, region or "", min_free, limit, cursor, and perhaps version and criteria (internal/rooms/criteria.go)
-- Reply    now, rooms, and the cursor from which another call goes on; or "again" while holds that are due are
--          still being freed, or the query's index is being built; upgrading; or too_many_queries
-- Twice    it writes only the deadlines that it finds passed
local availability = require("rooms.lib.availability")
local deadlines = require("rooms.lib.deadlines")
local meta = require("lib.meta")
local operation = require("lib.operation")
local query_shapes = require("seats.lib.query_shapes")
local rooms = require("rooms.lib.rooms")
local search = require("seats.lib.search")

return operation.write(function(ctx, request)
  if meta.is_upgrading(ctx) then
    return { "upgrading", "" }
  elseif deadlines.catch_up(ctx, 100) then
    return { "again" }
  end
  local reply = { now = ctx.now, cursor = "", rooms = {} }
  local shape, refusal
  if request.criteria and ctx.exists then
    shape, refusal = query_shapes.prepare(ctx, request.criteria.shape)
    if not shape then
      return refusal or { "again" }
    end
    rooms.commit_index(ctx)
  end
  local next_room = search.start(ctx, {
    criteria = request.criteria,
    shape = shape,
    prefix = availability.prefix(ctx, request.version) or "",
    hashes = request.hashes,
    region = request.region,
    min_free = request.min_free,
    after = request.cursor,
  })
  for i = 1, request.limit do
    local room, stopped = next_room()
    if not room then
      reply.cursor = stopped or ""
      break
    end
    reply.rooms[i] = rooms.describe(ctx, room)
  end
  return reply
end)
