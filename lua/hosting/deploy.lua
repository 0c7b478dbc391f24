-- Adds a deployment, and forgets old ones that nothing runs.
--
-- KEYS   the fleet's keys (lib/keys.lua)
-- ARGV   operation (lib/kept.lua), actor, when to activate it, how many to keep, its record and the
--        text beside it (hosting/lib/deployments.lua)
-- Reply  "ok", then the deployment
-- Twice  the second run answers as the first
local args = require("lib.args")
local audit = require("lib.audit")
local deployments = require("hosting.lib.deployments")
local fleet = require("lib.fleet")
local hosting = require("hosting.lib.hosting")
local kept = require("lib.fleet_kept")
local keys = require("lib.keys")
local memory = require("lib.memory")
local meta = require("lib.meta")
local releases = require("hosting.lib.releases")
local signals = require("lib.signals")

local operation, actor, activate, most, record, spec = args.take(6)

-- The one that was current before is the way back, so it stays too.
local function prune()
  local all, before = deployments.all(), nil
  for _, deployment in ipairs(all) do
    if
      tostring(deployment.version) ~= fleet.meta.current
      and (deployment.activated or 0) > (before and before.activated or 0)
    then
      before = deployment
    end
  end
  for i = 1, #all - tonumber(most) do
    local version = tostring(all[i].version)
    local in_use = version == fleet.meta.current or version == fleet.meta.pending or all[i] == before
    if not in_use and hosting.count("version " .. version .. " ") == 0 then
      deployments.delete(all[i])
    end
  end
end

local reply = kept.once(operation, function()
  if memory.refusal() then
    return memory.refusal()
  end
  local deployment = cjson.decode(record)
  deployment.version, deployment.created = fleet.number("last_version") + 1, args.now
  meta.set("last_version", deployment.version)
  meta.set("hosting", 1)
  deployments.add(deployment, spec)
  if activate == "now" or not fleet.meta.current then
    releases.activate(deployment)
  elseif activate == "when_ready" then
    meta.set("pending", deployment.version)
    signals.fleet()
  end
  prune()
  audit(keys.audit, actor, "deployment.create", "", "detail", "version " .. deployment.version)
  return { "ok", unpack(deployments.describe(deployment)) }
end)
meta.commit()
return reply
