-- Reads a page of the machines, by region and id.
--
-- KEYS   the global keys (lib/global_keys.lua)
-- ARGV   cursor or "", how many
-- Reply  "ok", the next cursor or "" at the end, then each machine (hosting/lib/machines.lua)
-- Twice  it writes nothing
local args = require("lib.args")
local machines = require("hosting.lib.machines")

local cursor, size = args.take(2)
local entries = machines.records.range("region ", tonumber(size), cursor)
local reply = { "ok", entries[tonumber(size)] or "" }
for i, entry in ipairs(entries) do
  reply[i + 2] = machines.describe(machines.of_entry(entry))
end
return reply
