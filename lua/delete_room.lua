-- Closes a room: its holds are void, and its server is told until it confirms or goes silent. A
-- stale room is removed at once.
--
-- KEYS   the fleet's keys (lib/keys.lua)
-- ARGV   operation, actor, room name (lib/on_room.lua)
-- Reply  "ok"; or room_not_found
-- Twice  the second run answers as the first, and leaves a new room of that name alone
local on_room = require("lib.on_room")
local rooms = require("lib.rooms")
local timers = require("lib.timers")

return on_room(function(room, log)
  timers.close(room, "deleted")
  if room.stale ~= "" then
    rooms.remove(room, "deleted")
  else
    rooms.update(room)
  end
  log("room.delete")
end)
