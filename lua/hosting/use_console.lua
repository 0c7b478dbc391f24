-- Notes in the audit log that a line goes to the console of a room's server, and says where that is.
--
-- Request  room, line, and order: an id for the agent, which writes the line once for each
-- Reply    order, process and machine; or room_not_found, room_destroyed, room_closed or not_hosted
-- Twice    the second run answers as the first
local audit = require("lib.audit")
local on_room = require("rooms.lib.on_room")
local processes = require("hosting.lib.processes")

return on_room.change(function(ctx, request, room)
  if not (room.state and room.state.hosted) then
    return { "not_hosted", "room " .. room.name .. " is external: usher did not start its server" }
  end
  local p = processes.get(ctx, room.instance)
  if not p then
    return { "room_closed", "room " .. room.name .. " waits for a process" }
  end
  audit.add(ctx, "room.console", room.name, "detail", request.line)
  return { order = request.order, process = p.id, machine = p.machine }
end)
