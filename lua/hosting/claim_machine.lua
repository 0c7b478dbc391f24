-- Sets aside what a new process takes on the fullest machine that has it, until the agent counts it.
--
-- KEYS   the global keys (lib/global_keys.lua)
-- ARGV   operation (lib/kept.lua), the process's id, environment, fleet, the need (hosting/lib/fit.lua)
-- Reply  "ok", the machine, its region and its runtime; or "full", the cause, 1 when that may
--        change in a moment, and 1 when the region has machines
-- Twice  the second run answers as the first
local args = require("lib.args")
local fit = require("hosting.lib.fit")
local kept = require("lib.global_kept")
local machines = require("hosting.lib.machines")
local writes = require("lib.writes")

local operation, process, env, fleet, need = args.take(5)
need = cjson.decode(need)
need.env, need.fleet = env, fleet

local reply = kept.once(operation, function()
  local machine, takes = fit.choose(need), need.takes
  if not machine then
    local cause, unsure = fit.explain(need)
    return { "full", cause, unsure and 1 or 0, #machines.records.range("region " .. need.region .. " ", 1) }
  end
  machine.claims = machine.claims or {}
  machine.claims[process] =
    { at = args.now, fleet = env .. "/" .. fleet, cpu = takes.cpu, memory = takes.memory, ports = takes.ports }
  machines.save(machine)
  return { "ok", machine.id, machine.region, machine.runtime }
end)
-- Claims can come faster than the reapers forget their outcomes.
kept.expire(2)
writes.flush()
return reply
