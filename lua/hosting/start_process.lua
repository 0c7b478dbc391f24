-- Starts a process with no room. It takes rooms like any other, and stops when it has been idle.
--
-- Request  offer (hosting/lib/launch.lua), region, and perhaps version
-- Reply    process, its record (hosting/lib/processes.lua); "need"; or no_deployment, no_capacity or invalid_request
-- Twice    the second run answers as the first
local assigning = require("hosting.lib.assigning")
local audit = require("lib.audit")
local deployments = require("hosting.lib.deployments")
local launch = require("hosting.lib.launch")
local memory = require("lib.memory")
local operation = require("lib.operation")
local processes = require("hosting.lib.processes")

return operation.once(function(ctx, request)
  local deployment, refusal = deployments.choose(ctx, request.version)
  refusal = memory.refusal(ctx) or refusal
  if refusal then
    return refusal
  elseif deployment.own_room then
    return { "invalid_request", "a process cannot start ahead of its room with " .. deployment.own_room }
  end
  local p, otherwise = assigning.new_process(ctx, deployment, request.region, request.offer)
  if not p then
    return otherwise
  end
  p.asked = true
  processes.save(ctx, p)
  audit.add(ctx, "process.start", p.id)
  return { process = cjson.encode(p) }
end, launch.reply)
