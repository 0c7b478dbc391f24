-- Reads a page of a fleet's processes: those that have not stopped, then the others, each newest first.
--
-- KEYS   the fleet's keys (lib/keys.lua)
-- ARGV   "0 " for only the first kind, "1 " for only the second, or ""; cursor or ""; how many
-- Reply  "ok", then for each process its cursor and its record (hosting/lib/processes.lua)
-- Twice  it writes nothing
local args = require("lib.args")
local hosting = require("hosting.lib.hosting")
local lifecycle = require("hosting.lib.lifecycle")

local kind, cursor, size = args.take(3)
local reply = { "ok" }
for _, entry in ipairs(hosting.range("list " .. kind, tonumber(size), cursor)) do
  local p = lifecycle.open(string.match(entry, "%S+$"))
  reply[#reply + 1] = { entry, p and cjson.encode(p) or "" }
end
return reply
