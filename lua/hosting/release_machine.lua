-- Gives back a claim that no process has used.
--
-- KEYS   the global keys (lib/global_keys.lua)
-- ARGV   machine, the process's id
-- Reply  "ok"
-- Twice  the second run finds no claim
local args = require("lib.args")
local machines = require("hosting.lib.machines")
local writes = require("lib.writes")

local id, process = args.take(2)
local machine = machines.get(id)
if machine and machine.claims then
  machine.claims[process] = nil
  machines.save(machine)
  writes.flush()
end
return { "ok" }
