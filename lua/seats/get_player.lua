-- Reads where a player is in one fleet.
--
-- KEYS   the fleet's keys (lib/keys.lua)
-- ARGV   player, the most rooms
-- Reply  "ok", then room and seat in turn, where a seat may be "removed"
-- Twice  it writes nothing
local args = require("lib.args")
local deadlines = require("rooms.lib.deadlines")
local player_index = require("seats.lib.player_index")
local roster = require("rooms.lib.roster")

local player, limit = args.take(2)
local reply, seen = { "ok" }, {}
for _, name in ipairs(player_index.reader({ player }, limit)(player) or {}) do
  local room = not seen[name] and deadlines.open(name)
  local seat = room and roster.seat(room, player)
  if seat then
    table.insert(reply, name)
    table.insert(reply, seat)
  end
  seen[name] = true
end
return reply
