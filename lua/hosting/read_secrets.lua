-- Reads what a fleet's processes are given, and may let slip.
--
-- Reply    app_secret or "", and the specs of the deployments (hosting/lib/deployments.lua)
-- Twice    it writes nothing
local deployments = require("hosting.lib.deployments")
local hosting = require("hosting.lib.hosting")
local operation = require("lib.operation")

return operation.read(function(ctx)
  local specs = {}
  for i, deployment in ipairs(deployments.all(ctx)) do
    specs[i] = deployments.spec(ctx, deployment.version)
  end
  return { app_secret = hosting.text(ctx, "app secret") or "", specs = specs }
end)
