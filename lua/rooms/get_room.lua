-- Reads one room as it is now.
--
-- KEYS   the fleet's keys (lib/keys.lua)
-- ARGV   room name
-- Reply  "ok", the time, the room, its roster and its config; or room_not_found
-- Twice  it writes nothing
local args = require("lib.args")
local deadlines = require("rooms.lib.deadlines")
local fleet = require("lib.fleet")
local rooms = require("rooms.lib.rooms")
local roster = require("rooms.lib.roster")

local name = args.take(1)
local room = deadlines.open(name)
local dormant = fleet.meta.hosting and require("hosting.lib.dormant")
if room then
  return { "ok", args.now, rooms.describe(room), roster.describe(room), dormant and dormant.config(name) or "" }
end
room = dormant and dormant.open(name)
return room and { "ok", args.now, dormant.describe(room), "", dormant.config(name) } or rooms.not_found(name)
