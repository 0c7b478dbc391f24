-- Reads one page of a fleet's suspended rooms, or of its destroyed ones.
--
-- KEYS   the fleet's keys (lib/keys.lua)
-- ARGV   cursor ("0" at first), how many rooms, the status
-- Reply  "ok", the next cursor ("0" at the end), the time, then the rooms
-- Twice  it writes nothing
local args = require("lib.args")
local dormant = require("hosting.lib.dormant")

local cursor, size, wanted = args.take(3)
local entries = dormant.entries(wanted, tonumber(size), cursor)
local reply = { "ok", entries[tonumber(size)] or "0", args.now }
for _, entry in ipairs(entries) do
  local room, status = dormant.open(string.match(entry, "%S+$"))
  reply[#reply + 1] = status == wanted and dormant.describe(room) or nil
end
return reply
