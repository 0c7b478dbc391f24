-- Reads one room as it is now.
--
-- KEYS   the fleet's keys (lib/keys.lua)
-- ARGV   room name
-- Reply  "ok", the time, the room and its roster; or room_not_found
-- Twice  it writes nothing
local args = require("lib.args")
local deadlines = require("lib.deadlines")
local rooms = require("lib.rooms")
local roster = require("lib.roster")

local name = args.take(1)
local room = deadlines.open(name)
if not room then
  return rooms.not_found(name)
end
return { "ok", args.now, rooms.describe(room), roster.describe(room) }
