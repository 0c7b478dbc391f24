-- Reads where a machine's orders may lie, and its orders for logs, which belong to no fleet.
--
-- KEYS   the global keys (lib/global_keys.lua)
-- ARGV   machine, then the id of each order for logs that is done
-- Reply  "ok", a list of "env/fleet", then each order for logs as JSON
-- Twice  it answers the same
local args = require("lib.args")
local kept = require("lib.global_kept")
local machines = require("hosting.lib.machines")
local writes = require("lib.writes")

local id = args.take(1)
local machine, prefix = machines.get(id), "logs " .. id .. " "
for _, order in ipairs(args.rest()) do
  machines.records.file(prefix .. order, false)
end
local reply = { "ok", machine and machines.fleets(machine) or {} }
for _, order in ipairs(machines.records.range(prefix, 100)) do
  local ask = kept.get(prefix .. order)
  if ask then
    reply[#reply + 1] = ask
  else
    machines.records.file(prefix .. order, false)
  end
end
writes.flush()
return reply
