-- Takes a hosted room out of its process, and keeps it to be woken.
--
-- KEYS   the fleet's keys (lib/keys.lua)
-- ARGV   operation, actor, room name (rooms/lib/on_room.lua)
-- Reply  "ok"; or room_not_found, room_destroyed, room_closed or not_hosted
-- Twice  the second run answers as the first, and leaves a room that has woken since alone
local dormant = require("hosting.lib.dormant")
local on_room = require("rooms.lib.on_room")
local rooms = require("rooms.lib.rooms")

return on_room(function(room, log)
  if not (room.marks and room.marks.hosted) then
    return {
      "not_hosted",
      "room " .. room.name .. " is external: usher did not start its server, and could not wake it",
    }
  elseif room.placement == "session_closing" then
    return { "room_closed", "room " .. room.name .. " is closing" }
  end
  rooms.remove(room, "suspended")
  log("room.suspend")
end, function(room, status)
  return status == "destroyed" and dormant.refusal(room) or nil
end)
