-- Reads some rooms as they are now, with where they have been.
--
-- KEYS   the fleet's keys (lib/keys.lua)
-- ARGV   room names
-- Reply  "ok", the time, then for each: "ok", the room, its config and its assignments (hosting/lib/assignments.lua);
--        or room_not_found
-- Twice  it writes nothing
local args = require("lib.args")
local dormant = require("hosting.lib.dormant")
local placing = require("hosting.lib.placing")
local rooms = require("rooms.lib.rooms")
local assignments = require("hosting.lib.assignments")

local names, reply = args.rest(), { "ok", args.now }
rooms.preload(names)
for _, name in ipairs(names) do
  local room, status = placing.open(name)
  local describe = status and dormant.describe or rooms.describe
  reply[#reply + 1] = room and { "ok", describe(room), dormant.config(name), assignments.of_room(name) }
    or rooms.not_found(name)
end
return reply
