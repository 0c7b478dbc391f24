-- Drains a machine, or undoes that, if it is within the caller's reach.
--
-- KEYS   the global keys (lib/global_keys.lua)
-- ARGV   actor, the caller's environment and fleet or "", machine, "drained" or ""
-- Reply  "ok", 1 if it changed the machine or else 0, then each "env/fleet" that it may have processes of; or
--        not_found or forbidden
-- Twice  the second run finds it so, and writes no second audit entry
local args = require("lib.args")
local audit = require("lib.audit")
local keys = require("lib.global_keys")
local machines = require("hosting.lib.machines")
local writes = require("lib.writes")

local actor, env, fleet, id, drained = args.take(5)
local machine = machines.get(id)
if not machine then
  return { "not_found", "there is no machine with this id" }
elseif env ~= "" and machine.env ~= env or fleet ~= "" and machine.fleet ~= fleet then
  return { "forbidden", "this machine serves more than this key reaches" }
end
drained = drained ~= "" or nil
local changes = machine.drained ~= drained
if changes then
  machine.drained = drained
  machines.save(machine)
  local action = drained and "machine.drain" or "machine.undrain"
  audit(keys.audit, actor, action, id, "env", machine.env or "", "fleet", machine.fleet or "")
  writes.flush()
end
local reply = machines.fleets(machine)
table.insert(reply, 1, changes and 1 or 0)
table.insert(reply, 1, "ok")
return reply
