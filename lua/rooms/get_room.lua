-- Reads one room as it is now.
--
-- Request  room
-- Reply    now, room, roster, members (each player's team), config, removals (a count), the first removed, and
--          still_listed; or room_not_found
-- Twice    it writes nothing
local deadlines = require("rooms.lib.deadlines")
local dormant = require("hosting.lib.dormant")
local operation = require("lib.operation")
local removals = require("seats.lib.removals")
local rooms = require("rooms.lib.rooms")
local roster = require("rooms.lib.roster")

local MOST_REMOVED = 100

return operation.read(function(ctx, request)
  local name = request.room
  local live = deadlines.open(ctx, name)
  local config = ctx.meta.hosting and dormant.config(ctx, name) or ""
  local room = live or dormant.open(ctx, name)
  if not room then
    return rooms.not_found(name)
  end
  local reply = {
    now = ctx.now,
    room = live and rooms.describe(ctx, room) or dormant.describe(room),
    roster = live and roster.describe(room, removals.pending(room)) or "",
    members = live and room.state and room.state.members or {},
    config = config,
    removed = removals.first(room, MOST_REMOVED),
    still_listed = {},
  }
  for player, status in pairs(removals.pending(room)) do
    reply.still_listed[#reply.still_listed + 1] = status == "listed" and player or nil
  end
  reply.removals = room.state and room.state.removals or #reply.removed
  return reply
end)
