-- Reads some rooms as they are now, with where they have been.
--
-- Request  names
-- Reply    now, and rooms: for each that exists its room, config and assignments (hosting/lib/assignments.lua)
-- Twice    it writes nothing
local assigning = require("hosting.lib.assigning")
local assignments = require("hosting.lib.assignments")
local dormant = require("hosting.lib.dormant")
local operation = require("lib.operation")
local rooms = require("rooms.lib.rooms")

return operation.read(function(ctx, request)
  local found = {}
  rooms.preload(ctx, request.names)
  for _, name in ipairs(request.names) do
    local room, status = assigning.open(ctx, name)
    if room then
      found[#found + 1] = {
        room = status and dormant.describe(room) or rooms.describe(ctx, room),
        config = dormant.config(ctx, name),
        assignments = assignments.of_room(ctx, name),
      }
    end
  end
  return { now = ctx.now, rooms = found }
end)
