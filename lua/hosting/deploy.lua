-- Adds a deployment, and forgets old ones that nothing runs.
--
-- Request  record and spec (hosting/lib/deployments.lua), when to activate it, and the most to keep
-- Reply    the deployment
-- Twice    the second run answers as the first
local audit = require("lib.audit")
local deployments = require("hosting.lib.deployments")
local hosting = require("hosting.lib.hosting")
local memory = require("lib.memory")
local meta = require("lib.meta")
local operation = require("lib.operation")
local releases = require("hosting.lib.releases")
local signals = require("lib.signals")

-- The one that was current before is the way back, so it stays too.
local function prune(ctx, most)
  local all, before = deployments.all(ctx), nil
  for _, deployment in ipairs(all) do
    if
      tostring(deployment.version) ~= ctx.meta.current
      and (deployment.activated or 0) > (before and before.activated or 0)
    then
      before = deployment
    end
  end
  for i = 1, #all - most do
    local version = tostring(all[i].version)
    local in_use = version == ctx.meta.current or version == ctx.meta.pending or all[i] == before
    if not in_use and hosting.count(ctx, "version " .. version .. " ") == 0 then
      deployments.delete(ctx, all[i])
    end
  end
end

return operation.once(function(ctx, request)
  if memory.refusal(ctx) then
    return memory.refusal(ctx)
  end
  local deployment = request.record
  deployment.version, deployment.created = meta.number(ctx, "last_version") + 1, ctx.now
  meta.set(ctx, "last_version", deployment.version)
  meta.set(ctx, "hosting", 1)
  deployments.add(ctx, deployment, request.spec)
  local words = "version " .. deployment.version
  if request.activate == "now" or not ctx.meta.current and request.activate ~= "after_trial" then
    words = releases.words(ctx, deployment)
    releases.activate(ctx, deployment)
  elseif request.activate ~= "manual" then
    meta.set(ctx, "pending", deployment.version)
    signals.fleet(ctx)
  end
  prune(ctx, request.most)
  audit.add(ctx, "deployment.create", "", "detail", words)
  return deployments.describe(ctx, deployment)
end)
