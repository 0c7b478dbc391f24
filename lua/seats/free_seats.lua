-- Frees one player's held or admitted seat, or the seats that a reservation still holds.
--
-- Request  room, and player or reservation
-- Reply    nothing; or room_not_found
-- Twice    the second run answers as the first, and frees no seat that was given in between
local holds = require("seats.lib.holds")
local on_room = require("rooms.lib.on_room")
local rooms = require("rooms.lib.rooms")

return on_room.change(function(ctx, request, room)
  for who, hold in pairs(holds.all(room)) do
    local has_come = hold.used ~= "" or hold.seat == "admitted" and not holds.are_unseen(room)
    if who == request.player or hold.reservation == request.reservation and not has_come then
      holds.set(ctx, room, who, hold, nil)
    end
  end
  rooms.update(ctx, room)
end, function() end)
