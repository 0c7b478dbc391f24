-- Reads one page of a fleet's rooms, in no order. A room may be on two pages.
--
-- KEYS   the fleet's keys (lib/keys.lua)
-- ARGV   cursor ("0" at first), about how many rooms
-- Reply  "ok", the time, the next cursor ("0" at the end), then the rooms
-- Twice  it writes nothing
local args = require("lib.args")
local deadlines = require("lib.deadlines")
local keys = require("lib.keys")
local record = require("lib.record")
local rooms = require("lib.rooms")
local stamp = require("lib.stamp")
local windows = require("lib.windows")
local writes = require("lib.writes")

local cursor, size = args.take(2)
local page = redis.call("HSCAN", keys.rooms, cursor, "COUNT", size)
local found, names = page[2], {}
for i = 1, #found, 2 do
  names[#names + 1] = found[i]
end
local beats = writes.read_many(keys.beats, names)

local reply = { "ok", args.now, page[1] }
for i, name in ipairs(names) do
  -- A room with no deadline behind it is as it was stored, and need not be decoded.
  if stamp.time(beats[i]) > windows.stale_cut then
    local instance, summary = record.peek(found[2 * i])
    reply[#reply + 1] = rooms.present(name, instance, beats[i], summary)
  else
    local room = deadlines.open(name)
    reply[#reply + 1] = room and rooms.describe(room) or nil
  end
end
return reply
