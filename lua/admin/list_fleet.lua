-- Lists a fleet in the directory, which comes before its first write.
--
-- Request  env, fleet, most_envs, and most_fleets in one
-- Reply    nothing; or too_many_fleets
-- Twice    the second run finds it listed
local format = require("lib.format")
local global = require("lib.global_keys")
local memory = require("lib.memory")
local operation = require("lib.operation")

return operation.write_global(function(ctx, request)
  local env, name = request.env, request.env .. "/" .. request.fleet
  if redis.call("ZSCORE", global.fleets, name) then
    return nil
  end
  local fleets = tonumber(redis.call("HGET", global.envs, env) or "0")
  if fleets == 0 and redis.call("HLEN", global.envs) >= request.most_envs then
    return {
      "too_many_fleets",
      "there are " .. request.most_envs .. " environments already; delete the fleets of one first",
    }
  elseif fleets >= request.most_fleets then
    return {
      "too_many_fleets",
      "environment " .. env .. " has " .. request.most_fleets .. " fleets already; delete one first",
    }
  elseif memory.refusal(ctx) then
    return memory.refusal(ctx)
  end
  ctx.sorted[global.fleets][name], ctx.counters[global.envs][env] = "0", 1
  format.write_global(ctx)
end)
