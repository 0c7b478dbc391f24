-- Undoes a player's removal from a room.
--
-- Request  room and player
-- Reply    changed, false for a player who was not removed; or room_not_found or room_destroyed
-- Twice    the second run answers as the first, and leaves a later removal alone
local audit = require("lib.audit")
local dormant = require("hosting.lib.dormant")
local events = require("lib.events")
local on_room = require("rooms.lib.on_room")
local removals = require("seats.lib.removals")
local rooms = require("rooms.lib.rooms")
local roster = require("rooms.lib.roster")

local function restore(ctx, request, room, save)
  if not removals.has(ctx, room, request.player) then
    return { changed = false }
  end
  roster.restore(ctx, room, request.player)
  save(ctx, room)
  events.room(ctx, "player.restored", room, "player", request.player)
  audit.add(ctx, "player.restore", room.name .. "/" .. request.player)
  return { changed = true }
end

return on_room.change(function(ctx, request, room)
  return restore(ctx, request, room, rooms.update)
end, function(ctx, request, room, status)
  return status == "destroyed" and dormant.refusal(room) or restore(ctx, request, room, dormant.save)
end)
