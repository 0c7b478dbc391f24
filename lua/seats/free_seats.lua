-- Frees one player's held or admitted seat, or the seats that a reservation still holds.
--
-- KEYS   the fleet's keys (lib/keys.lua)
-- ARGV   operation, actor, room name (rooms/lib/on_room.lua), a player or "", a reservation's id or ""
-- Reply  "ok"; or room_not_found
-- Twice  the second run answers as the first, and frees no seat that was given in between
local args = require("lib.args")
local holds = require("seats.lib.holds")
local on_room = require("rooms.lib.on_room")
local rooms = require("rooms.lib.rooms")

return on_room(function(room)
  local player, reservation = args.take(2)
  for who, hold in pairs(holds.all(room)) do
    local has_come = hold.used ~= "" or hold.seat == "admitted" and not holds.are_unseen(room)
    if who == player or player == "" and hold.reservation == reservation and not has_come then
      holds.set(room, who, hold, nil)
    end
  end
  rooms.update(room)
end, function() end)
