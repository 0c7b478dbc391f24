-- Reads one page of a fleet's rooms, in no order. A room may be on two pages.
--
-- KEYS   the fleet's keys (lib/keys.lua)
-- ARGV   cursor ("0" at first), about how many rooms
-- Reply  "ok", the next cursor ("0" at the end), the time, then the rooms
-- Twice  it writes nothing
local args = require("lib.args")
local deadlines = require("lib.deadlines")
local fleet = require("lib.fleet")
local keys = require("lib.keys")
local record = require("lib.record")
local rooms = require("lib.rooms")
local stamp = require("lib.stamp")

local cursor, names, stored, beats = rooms.scan(args.take(2))
local any_due = redis.call("ZRANGEBYSCORE", keys.due, "-inf", args.now, "LIMIT", 0, 1)[1]
local fresh_from = stamp.fresh_from(args.now, fleet.settings.stale_after_ms)
local reply = { "ok", cursor, args.now }
for i, name in ipairs(names) do
  -- A room with no deadline behind it is as it was stored, and need not be decoded.
  if beats[i] >= fresh_from and not fleet.meta.review and not (any_due and record.is_due(stored[i], args.now)) then
    local instance, summary = record.peek(stored[i])
    reply[#reply + 1] = rooms.present(name, instance, beats[i], summary)
  else
    rooms.offer(name, stored[i], beats[i])
    local room = deadlines.open(name)
    reply[#reply + 1] = room and rooms.describe(room) or nil
  end
end
return reply
