-- Makes a deployment current at once.
--
-- Request  version
-- Reply    the deployment (hosting/lib/deployments.lua); or not_found
-- Twice    the second run answers as the first
local audit = require("lib.audit")
local deployments = require("hosting.lib.deployments")
local operation = require("lib.operation")
local releases = require("hosting.lib.releases")

return operation.once(function(ctx, request)
  local deployment = deployments.get(ctx, request.version)
  if not deployment then
    return { "not_found", "the fleet has no deployment of version " .. request.version }
  end
  audit.add(ctx, "deployment.activate", "", "detail", releases.words(ctx, deployment))
  releases.activate(ctx, deployment)
  return deployments.describe(ctx, deployment)
end)
