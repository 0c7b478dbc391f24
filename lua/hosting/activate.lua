-- Makes a deployment current at once.
--
-- KEYS   the fleet's keys (lib/keys.lua)
-- ARGV   operation (lib/kept.lua), actor, version
-- Reply  "ok", then the deployment (hosting/lib/deployments.lua); or not_found
-- Twice  the second run answers as the first
local args = require("lib.args")
local audit = require("lib.audit")
local deployments = require("hosting.lib.deployments")
local kept = require("lib.fleet_kept")
local keys = require("lib.keys")
local meta = require("lib.meta")
local releases = require("hosting.lib.releases")

local operation, actor, version = args.take(3)
local reply = kept.once(operation, function()
  local deployment = deployments.get(version)
  if not deployment then
    return { "not_found", "the fleet has no deployment of version " .. version }
  end
  releases.activate(deployment)
  audit(keys.audit, actor, "deployment.activate", "", "detail", "version " .. version)
  return { "ok", unpack(deployments.describe(deployment)) }
end)
meta.commit()
return reply
