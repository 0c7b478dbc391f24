-- Drains a room, or undoes that.
--
-- Request  room; and perhaps closes_in_ms, or undo
-- Reply    changed, false if there was nothing to do; or room_not_found, room_destroyed, or room_closed for a
--          suspended room
-- Twice    the second run answers as the first, and does not move the deadline
local audit = require("lib.audit")
local on_room = require("rooms.lib.on_room")
local rooms = require("rooms.lib.rooms")
local timers = require("rooms.lib.timers")

return on_room.change(function(ctx, request, room)
  local closes_in = request.closes_in_ms
  if room.state and room.state.closing or request.undo and not (room.state and room.state.operator) then
    return { changed = false }
  elseif request.undo then
    timers.set_state(room, "operator", nil)
    audit.add(ctx, "room.undrain", room.name)
  else
    timers.set_state(room, "operator", closes_in and tostring(ctx.now + closes_in) or "")
    audit.add(ctx, "room.drain", room.name, "detail", closes_in and "closes in " .. closes_in .. " ms" or "")
  end
  rooms.update(ctx, room)
  return { changed = true }
end)
