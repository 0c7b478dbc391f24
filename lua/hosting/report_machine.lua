-- Takes what an agent says of its machine.
--
-- KEYS   the global keys (lib/global_keys.lua)
-- ARGV   the most machines, the machine's record (hosting/lib/machines.lua), then the id of each process
--        that its usage counts for the first time, or no longer
-- Reply  "ok", and 1 when the machine is drained; or too_many_machines
-- Twice  it answers the same
local args = require("lib.args")
local format = require("lib.format")
local keys = require("lib.global_keys")
local machines = require("hosting.lib.machines")
local memory = require("lib.memory")
local writes = require("lib.writes")

local most, record = args.take(2)

local machine = cjson.decode(record)
local before = machines.get(machine.id)
if before then
  machines.renew(machine, before)
elseif redis.call("HLEN", keys.machines) >= tonumber(most) then
  return { "too_many_machines", "there are " .. most .. " machines already; one that is silent for a day is forgotten" }
else
  memory.unlock()
  redis.call("SET", keys.format, format.VERSION)
end
for _, id in ipairs(machine.claims and args.rest() or {}) do
  machine.claims[id] = nil
end
machine.heard = args.now
machines.save(machine)
writes.flush()
return { "ok", machine.drained and 1 or 0 }
