-- Takes a hosted room out of its process, and keeps it to be woken.
--
-- Request  room
-- Reply    nothing; or room_not_found, room_destroyed, room_closed or not_hosted
-- Twice    the second run answers as the first, and leaves a room that has woken since alone
local audit = require("lib.audit")
local dormant = require("hosting.lib.dormant")
local on_room = require("rooms.lib.on_room")
local rooms = require("rooms.lib.rooms")

return on_room.change(function(ctx, _, room)
  if not (room.state and room.state.hosted) then
    return {
      "not_hosted",
      "room " .. room.name .. " is external: usher did not start its server, and could not wake it",
    }
  elseif room.availability == "session_closing" then
    return { "room_closed", "room " .. room.name .. " is closing" }
  end
  rooms.remove(ctx, room, "suspended")
  audit.add(ctx, "room.suspend", room.name)
end, function(_, _, room, status)
  return status == "destroyed" and dormant.refusal(room) or nil
end)
