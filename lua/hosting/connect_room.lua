-- Reads how to reach a room.
--
-- Request  room; and peek, unless a room that failed to wake is to be refused with the cause
-- Reply    now, room, and its process's extra_ports as JSON; or room_not_found, room_destroyed or no_capacity
-- Twice    it writes nothing
local assigning = require("hosting.lib.assigning")
local dormant = require("hosting.lib.dormant")
local operation = require("lib.operation")
local processes = require("hosting.lib.processes")
local rooms = require("rooms.lib.rooms")

return operation.read(function(ctx, request)
  local room, status = assigning.open(ctx, request.room)
  if not room then
    return rooms.not_found(request.room)
  elseif status == "destroyed" then
    return dormant.refusal(room)
  elseif status and not request.peek and room.state.hosted.reason == "no_capacity" then
    return { "no_capacity", room.state.hosted.error }
  elseif status and not request.peek and room.state.hosted.error and not ctx.meta.app then
    return {
      "no_capacity",
      "room " .. room.name .. " did not wake, and is suspended again: " .. room.state.hosted.error,
    }
  end
  local p = not status and room.state and room.state.hosted and processes.get(ctx, room.instance)
  return {
    now = ctx.now,
    room = status and dormant.describe(room) or rooms.describe(ctx, room),
    extra_ports = p and p.extra or "[]",
  }
end)
