-- Starts a process with no room. It takes rooms like any other, and stops when it has been idle.
--
-- KEYS   the fleet's keys (lib/keys.lua)
-- ARGV   offer (hosting/lib/launch.lua), operation (lib/kept.lua), actor, region, version or "0"
-- Reply  "ok" and its record (hosting/lib/processes.lua); "need"; or no_deployment or no_capacity
-- Twice  the second run answers as the first
local args = require("lib.args")
local audit = require("lib.audit")
local deployments = require("hosting.lib.deployments")
local kept = require("lib.fleet_kept")
local keys = require("lib.keys")
local launch = require("hosting.lib.launch")
local memory = require("lib.memory")
local placing = require("hosting.lib.placing")
local processes = require("hosting.lib.processes")
local rooms = require("rooms.lib.rooms")

local offer, operation, actor, region, version = args.take(5)
offer = cjson.decode(offer)

local reply = kept.once(operation, function()
  if memory.refusal() then
    return memory.refusal()
  end
  local deployment, refusal = deployments.choose(version ~= "0" and version or nil)
  if not deployment then
    return refusal
  end
  local p, otherwise = placing.new_process(deployment, region, offer)
  if not p then
    return otherwise
  end
  p.asked = true
  processes.save(p)
  audit(keys.audit, actor, "process.start", p.id)
  return { "ok", cjson.encode(p) }
end)
rooms.commit()
return launch.reply(offer, reply)
