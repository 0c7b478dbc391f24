-- Changes how many processes a deployment keeps warm, and may have.
--
-- Request  version; change, with any of warm, warm_percent, warm_max and max_processes;
--          and most_warm and most_regions
-- Reply    the deployment (hosting/lib/deployments.lua); or not_found or invalid_request
-- Twice    it sets the same again
local audit = require("lib.audit")
local deployments = require("hosting.lib.deployments")
local operation = require("lib.operation")
local signals = require("lib.signals")

local function refusal_of(deployment, warm, request)
  local total, regions, change = 0, 0, request.change
  for _, number in pairs(warm) do
    total, regions = total + number, regions + 1
  end
  local most, percent = change.max_processes or deployment.max_processes, change.warm_percent or 0
  if (total > 0 or percent > 0) and deployment.own_room then
    return "warm: cannot go with " .. deployment.own_room .. ", since a warm process starts before its room is known"
  elseif total > math.min(most, request.most_warm) then
    return "warm: would ask for " .. total .. " processes, and the limit is " .. math.min(most, request.most_warm)
  elseif regions > request.most_regions then
    return "warm: would have more than " .. request.most_regions .. " regions"
  elseif percent > 0 and regions == 0 then
    return "warm_percent: is for the regions that warm names, and it names none"
  end
  return nil
end

return operation.write(function(ctx, request)
  local deployment, change, warm = deployments.get(ctx, request.version), request.change, {}
  if not deployment then
    return { "not_found", "the fleet has no deployment of version " .. request.version }
  end
  for _, given in ipairs({ deployment.warm or {}, change.warm or {} }) do
    for region, number in pairs(given) do
      warm[region] = number
    end
  end
  local refusal = refusal_of(deployment, warm, request)
  if refusal then
    return { "invalid_request", refusal }
  end
  change.warm = next(warm) and warm or nil
  local words = {}
  for _, field in ipairs({ "warm", "warm_percent", "warm_max", "max_processes" }) do
    local old, new = cjson.encode(deployment[field] or 0), cjson.encode(change[field] or deployment[field] or 0)
    if old ~= new then
      audit.note(words, field, deployment[field] and old, new)
      deployment[field] = change[field]
    end
  end
  -- The next pass notes it again if a process that is still wanted has no machine.
  if deployment.failure and deployment.failure.count == 0 then
    deployment.failure = nil
  end
  deployments.save(ctx, deployment)
  signals.fleet(ctx)
  audit.add(ctx, "deployment.scale", "", "detail", "version " .. request.version .. ", " .. table.concat(words, ", "))
  return deployments.describe(ctx, deployment)
end)
