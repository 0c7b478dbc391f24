-- Reads one page of a fleet's rooms, in no order. A room may be on two pages.
--
-- KEYS   the fleet's keys (lib/keys.lua)
-- ARGV   cursor ("0" at first), about how many rooms
-- Reply  "ok", the time, the next cursor ("0" at the end), then the rooms
-- Twice  it writes nothing
local args = require("lib.args")
local deadlines = require("lib.deadlines")
local fleet = require("lib.fleet")
local keys = require("lib.keys")
local record = require("lib.record")
local rooms = require("lib.rooms")
local stamp = require("lib.stamp")

local cursor, size = args.take(2)
local page = redis.call("HSCAN", keys.rooms, cursor, "COUNT", size)
local names, stored = {}, {}
for i = 1, #page[2] / 2 do
  names[i], stored[i] = page[2][2 * i - 1], page[2][2 * i]
end
local beats = record.read_stamps(names, stored)

local fresh_from = stamp.fresh_from(args.now, fleet.settings.stale_after_ms)
local reply = { "ok", args.now, page[1] }
for i, name in ipairs(names) do
  -- A room with no deadline behind it is as it was stored, and need not be decoded.
  if beats[i] >= fresh_from then
    local instance, summary = record.peek(stored[i])
    reply[#reply + 1] = rooms.present(name, instance, beats[i], summary)
  else
    rooms.offer(name, stored[i], beats[i])
    local room = deadlines.open(name)
    reply[#reply + 1] = room and rooms.describe(room) or nil
  end
end
return reply
