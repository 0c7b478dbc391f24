-- Closes a room: its holds are void, and its server is told until it confirms or goes silent. A
-- room that is stale, or has no server to confirm, goes at once.
--
-- Request  room; and force, to remove it without waiting for its server
-- Reply    nothing; or room_not_found
-- Twice    the second run answers as the first, and leaves a new room of that name alone
local audit = require("lib.audit")
local dormant = require("hosting.lib.dormant")
local on_room = require("rooms.lib.on_room")
local rooms = require("rooms.lib.rooms")
local timers = require("rooms.lib.timers")

return on_room.change(function(ctx, request, room)
  timers.close(room, "deleted")
  if request.force or room.stale ~= "" or timers.closes_unseen(room) then
    rooms.remove(ctx, room, "deleted")
  else
    rooms.update(ctx, room)
  end
  audit.add(ctx, "room.delete", room.name, "detail", request.force and "by force" or "")
end, function(ctx, _, room, status)
  if status == "suspended" then
    dormant.destroy(ctx, room, "deleted", ctx.now)
    audit.add(ctx, "room.delete", room.name)
  elseif room.state.hosted.seats then
    -- It was lost, and must not come back with its machine.
    room.state.hosted.seats = nil
    dormant.save(ctx, room)
    audit.add(ctx, "room.delete", room.name)
  end
end)
