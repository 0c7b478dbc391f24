-- Reads the commands of those of an instance's rooms that have a new one.
--
-- Request  instance; cursor; and owner, the digest of the key that asks, or "" for any
-- Reply    cursor, and rooms: each with name, session and commands (rooms/lib/commands.lua)
-- Twice    it answers the same
local command_feed = require("rooms.lib.command_feed")
local commands = require("rooms.lib.commands")
local deadlines = require("rooms.lib.deadlines")
local meta = require("lib.meta")
local operation = require("lib.operation")
local rooms = require("rooms.lib.rooms")

return operation.write(function(ctx, request)
  local names, cursor = command_feed.read(ctx, request.instance, request.cursor, meta.share(ctx, 100))
  local found = {}
  rooms.preload(ctx, names)
  for _, name in ipairs(names) do
    local room = deadlines.open(ctx, name)
    local is_own = room and (request.owner == "" or room.owner == "" or room.owner == request.owner)
    local pending = is_own and commands.pending(ctx, room)
    if pending then
      found[#found + 1] = { name = name, session = room.session, commands = pending }
    end
    if pending and commands.note_sent(room, pending) then
      rooms.update(ctx, room)
    end
  end
  return { cursor = cursor, rooms = found }
end)
