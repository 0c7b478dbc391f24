-- Serves the Go package internal/rooms/roomscan, which reads a fleet's rooms with plain commands, since a
-- room that passes through Lua costs Redis several times as much. This says which rooms may be shown
-- as they are stored, and judges those that may not.
--
-- KEYS   the fleet's keys (lib/keys.lua)
-- ARGV   how many small rooms make a page, then the names of rooms to judge
-- Reply  "ok", the time, how many of this fleet's rooms make a page, how many it has, the earliest
--        beat that is fresh, 1 while every room must be judged, then the named rooms that exist
-- Twice  it writes nothing
local args = require("lib.args")
local fleet = require("lib.fleet")
local meta = require("lib.meta")
local stamp = require("rooms.lib.stamp")

local size, fresh_from = meta.share((args.take(1))), stamp.fresh_from(args.now, fleet.settings.stale_after_ms)
local reply = { "ok", args.now, size, meta.total("rooms"), fresh_from, fleet.meta.review and 1 or 0 }
if args.more() then
  local deadlines, rooms, names = require("rooms.lib.deadlines"), require("rooms.lib.rooms"), args.rest()
  rooms.preload(names)
  for _, name in ipairs(names) do
    local room = deadlines.open(name)
    reply[#reply + 1] = room and rooms.describe(room) or nil
  end
end
return reply
