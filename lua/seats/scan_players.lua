-- Reads the players of one page of a fleet's rooms. A room may be on two pages.
--
-- Request  cursor, and about the size of a page
-- Reply    cursor, and rosters (rooms/lib/roster.lua) by room
-- Twice    it writes nothing
local deadlines = require("rooms.lib.deadlines")
local operation = require("lib.operation")
local removals = require("seats.lib.removals")
local rooms = require("rooms.lib.rooms")
local roster = require("rooms.lib.roster")

return operation.read(function(ctx, request)
  local cursor, names, stored, beats = rooms.scan(ctx, request.cursor ~= "" and request.cursor or "0", request.size)
  local rosters = {}
  for i, name in ipairs(names) do
    rooms.offer(ctx, name, stored[i], beats[i])
    local room = deadlines.open(ctx, name)
    rosters[name] = room and roster.describe(room, removals.all(ctx, room)) or nil
  end
  return { cursor = cursor ~= "0" and cursor or "", rosters = rosters }
end)
