-- Lists fresh, open, public rooms, fewest free seats first.
--
-- KEYS   the fleet's keys (lib/keys.lua)
-- ARGV   terms, region, min_free, version or 0, limit, and where an earlier call stopped or ""
-- Reply  "ok", the time, where to go on or "", then the rooms; or "again" while holds that are
--        due are still being freed
-- Twice  it writes only the deadlines that it finds passed
local args = require("lib.args")
local deadlines = require("rooms.lib.deadlines")
local placement = require("rooms.lib.placement")
local rooms = require("rooms.lib.rooms")
local search = require("seats.lib.search")

local terms, region, min_free, version, limit, after = args.take(6)
if deadlines.catch_up(100) then
  return { "again" }
end
local reply = { "ok", args.now, "" }
local shelf = version ~= "0" and placement.shelf(version) or ""
local next_room = search.start({ shelf = shelf, terms = terms, region = region, min_free = min_free, after = after })
for _ = 1, tonumber(limit) do
  local room, stopped = next_room()
  if not room then
    reply[3] = stopped or ""
    break
  end
  reply[#reply + 1] = rooms.describe(room)
end
rooms.commit()
return reply
