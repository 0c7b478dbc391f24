-- Takes a player out of a room for as long as the room lives.
--
-- Request  room, player, and the most removals in a room
-- Reply    nothing; or room_not_found, room_destroyed or too_many_removals
-- Twice    the second run finds the player removed, and writes no second audit entry
local audit = require("lib.audit")
local dormant = require("hosting.lib.dormant")
local events = require("lib.events")
local on_room = require("rooms.lib.on_room")
local removals = require("seats.lib.removals")
local rooms = require("rooms.lib.rooms")
local roster = require("rooms.lib.roster")

-- Has save() remove the player, unless they are removed or too many are.
local function remove(ctx, request, room, save)
  if removals.has(ctx, room, request.player) then
    return nil
  elseif removals.count(ctx, room) >= request.most then
    return { "too_many_removals", request.most .. " players were removed from this room already; delete the room" }
  end
  save()
  events.room(ctx, "player.removed", room, "player", request.player)
  audit.add(ctx, "player.remove", room.name .. "/" .. request.player)
end

return on_room.change(function(ctx, request, room)
  return remove(ctx, request, room, function()
    roster.remove(ctx, room, request.player)
    rooms.update(ctx, room)
    if room.state.hosted then
      require("hosting.lib.hosted").kick(ctx, room, request.player)
    end
  end)
end, function(ctx, request, room, status)
  if status == "destroyed" then
    return dormant.refusal(room)
  end
  return remove(ctx, request, room, function()
    removals.add(ctx, room, request.player, "gone")
    dormant.save(ctx, room)
  end)
end)
