-- Reads one room as it is now.
--
-- Request  room
-- Reply    now, room, roster, members (each player's team) and config; or room_not_found
-- Twice    it writes nothing
local deadlines = require("rooms.lib.deadlines")
local dormant = require("hosting.lib.dormant")
local operation = require("lib.operation")
local removals = require("seats.lib.removals")
local rooms = require("rooms.lib.rooms")
local roster = require("rooms.lib.roster")

return operation.read(function(ctx, request)
  local name = request.room
  local room = deadlines.open(ctx, name)
  local config = ctx.meta.hosting and dormant.config(ctx, name) or ""
  if room then
    return {
      now = ctx.now,
      room = rooms.describe(ctx, room),
      roster = roster.describe(room, removals.pending(room)),
      members = room.state and room.state.members or {},
      config = config,
    }
  end
  room = dormant.open(ctx, name)
  return room and { now = ctx.now, room = dormant.describe(room), roster = "", members = {}, config = config }
    or rooms.not_found(name)
end)
