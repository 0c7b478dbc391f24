-- Reads what a fleet's processes are given, and may let slip.
--
-- KEYS   the fleet's keys (lib/keys.lua)
-- Reply  "ok", the app's secret or "", then the text beside each deployment (hosting/lib/deployments.lua)
-- Twice  it writes nothing
local deployments = require("hosting.lib.deployments")
local hosting = require("hosting.lib.hosting")

local reply = { "ok", hosting.text("app secret") or "" }
for _, deployment in ipairs(deployments.all()) do
  reply[#reply + 1] = deployments.spec(deployment.version)
end
return reply
