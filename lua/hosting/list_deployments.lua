-- Reads a fleet's deployments.
--
-- KEYS   the fleet's keys (lib/keys.lua)
-- Reply  "ok", then each deployment (hosting/lib/deployments.lua), oldest first
-- Twice  it writes nothing
local deployments = require("hosting.lib.deployments")

local reply = { "ok" }
for i, deployment in ipairs(deployments.all()) do
  reply[i + 1] = deployments.describe(deployment)
end
return reply
