-- Drains a room, or undoes that.
--
-- Request  room; and perhaps closes_in_ms, or undo
-- Reply    changed, false for a room that is closing or has no drain to undo; or room_not_found,
--          room_destroyed, or room_closed for a suspended room
-- Twice    the second run answers as the first, and does not move the deadline
local audit = require("lib.audit")
local on_room = require("rooms.lib.on_room")
local rooms = require("rooms.lib.rooms")
local timers = require("rooms.lib.timers")

return on_room.change(function(ctx, request, room)
  -- state.operator is the deadline of the room's own drain, or "" for one with none (rooms/lib/timers.lua).
  local state, closes_in = room.state or {}, request.closes_in_ms
  if state.closing or (request.undo and not state.operator) then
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
