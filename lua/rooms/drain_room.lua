-- Drains a room, or undoes that.
--
-- KEYS   the fleet's keys (lib/keys.lua)
-- ARGV   operation, actor, room name (rooms/lib/on_room.lua), and the ms until it closes, "" or "undo"
-- Reply  "ok", and "unchanged" if there was nothing to do; or room_not_found, room_destroyed, or
--        room_closed for a suspended room
-- Twice  the second run answers as the first, and does not move the deadline
local args = require("lib.args")
local on_room = require("rooms.lib.on_room")
local rooms = require("rooms.lib.rooms")
local timers = require("rooms.lib.timers")

return on_room(function(room, log)
  local closes_in = args.take(1)
  if room.marks and room.marks.closing or closes_in == "undo" and not (room.marks and room.marks.operator) then
    return { "ok", "unchanged" }
  elseif closes_in == "undo" then
    timers.mark(room, "operator", nil)
    log("room.undrain")
  else
    timers.mark(room, "operator", closes_in ~= "" and tostring(args.now + tonumber(closes_in)) or "")
    log("room.drain", closes_in ~= "" and "closes in " .. closes_in .. " ms" or nil)
  end
  rooms.update(room)
end)
