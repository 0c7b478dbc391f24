-- The frame of an operation that changes one room, which the request names in room.
local deadlines = require("rooms.lib.deadlines")
local operation = require("lib.operation")
local rooms = require("rooms.lib.rooms")

local on_room = {}

-- Runs change(ctx, request, room) once. For a room that is suspended or destroyed it runs
-- change_dormant(ctx, request, room, status), and without one it refuses.
function on_room.change(change, change_dormant)
  return operation.once(function(ctx, request)
    local room = deadlines.open(ctx, request.room)
    if room then
      return change(ctx, request, room)
    end
    local dormant = require("hosting.lib.dormant")
    local asleep, status = dormant.open(ctx, request.room)
    if not asleep then
      return rooms.not_found(request.room)
    elseif not change_dormant then
      return dormant.refusal(asleep)
    end
    return change_dormant(ctx, request, asleep, status)
  end)
end

return on_room
