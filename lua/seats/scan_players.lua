-- Reads the players of one page of a fleet's rooms. A room may be on two pages.
--
-- KEYS   the fleet's keys (lib/keys.lua)
-- ARGV   cursor ("0" at first), about how many rooms
-- Reply  "ok", the next cursor ("0" at the end), then each room's name and roster (rooms/lib/roster.lua)
-- Twice  it writes nothing
local args = require("lib.args")
local deadlines = require("rooms.lib.deadlines")
local rooms = require("rooms.lib.rooms")
local roster = require("rooms.lib.roster")

local cursor, names, stored, beats = rooms.scan(args.take(2))
local reply = { "ok", cursor }
for i, name in ipairs(names) do
  rooms.offer(name, stored[i], beats[i])
  local room = deadlines.open(name)
  if room then
    table.insert(reply, name)
    table.insert(reply, roster.describe(room))
  end
end
return reply
