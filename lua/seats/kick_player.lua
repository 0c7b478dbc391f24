-- Has a player disconnected, frees their seat, and bans nobody.
--
-- Request  room, player, and the most kicks that may wait in a room
-- Reply    nothing; or room_not_found, room_closed, room_destroyed or too_many_removals
-- Twice    the second run answers as the first, and leaves a player alone who has come back
local audit = require("lib.audit")
local events = require("lib.events")
local kicks = require("seats.lib.kicks")
local on_room = require("rooms.lib.on_room")
local rooms = require("rooms.lib.rooms")
local roster = require("rooms.lib.roster")

return on_room.change(function(ctx, request, room)
  if kicks.settle(ctx, room) >= request.most then
    return { "too_many_removals", request.most .. " kicks wait for this room's server already" }
  end
  roster.kick(ctx, room, request.player)
  rooms.update(ctx, room)
  if room.state and room.state.hosted then
    require("hosting.lib.hosted").kick(ctx, room, request.player)
  end
  events.room(ctx, "player.kicked", room, "player", request.player)
  audit.add(ctx, "player.kick", room.name .. "/" .. request.player)
end)
