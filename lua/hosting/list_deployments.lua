-- Reads a fleet's deployments.
--
-- Reply    deployments (hosting/lib/deployments.lua), oldest first
-- Twice    it writes nothing
local deployments = require("hosting.lib.deployments")
local operation = require("lib.operation")

return operation.read(function(ctx)
  local list = deployments.all(ctx)
  for i, deployment in ipairs(list) do
    list[i] = deployments.describe(ctx, deployment)
  end
  return { deployments = list }
end)
