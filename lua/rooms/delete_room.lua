-- Closes a room: its holds are void, and its server is told until it confirms or goes silent. A
-- room that is stale, or has no server to confirm, goes at once.
--
-- KEYS   the fleet's keys (lib/keys.lua)
-- ARGV   operation, actor, room name (rooms/lib/on_room.lua)
-- Reply  "ok"; or room_not_found
-- Twice  the second run answers as the first, and leaves a new room of that name alone
local args = require("lib.args")
local dormant = require("hosting.lib.dormant")
local on_room = require("rooms.lib.on_room")
local rooms = require("rooms.lib.rooms")
local timers = require("rooms.lib.timers")

return on_room(function(room, log)
  timers.close(room, "deleted")
  if room.stale ~= "" or timers.closes_unseen(room) then
    rooms.remove(room, "deleted")
  else
    rooms.update(room)
  end
  log("room.delete")
end, function(room, status, log)
  if status == "suspended" then
    dormant.destroy(room, "deleted", args.now)
    log("room.delete")
  elseif room.marks.hosted.seats then
    -- It was lost, and must not come back with its machine.
    room.marks.hosted.seats = nil
    dormant.save(room)
    log("room.delete")
  end
end)
