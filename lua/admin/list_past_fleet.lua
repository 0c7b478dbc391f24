-- Notes that a fleet's audit log has outlasted it.
--
-- Request  fleet, as "env/name"; and the most such logs
-- Reply    dropped: the fleets whose logs are one too many
-- Twice    the second run finds it noted
local global = require("lib.global_keys")
local operation = require("lib.operation")

return operation.write_global(function(ctx, request)
  redis.call("ZADD", global.past_fleets, ctx.now_text, request.fleet)
  local over = redis.call("ZCARD", global.past_fleets) - request.most
  local dropped = over > 0 and redis.call("ZRANGE", global.past_fleets, 0, over - 1) or {}
  for _, fleet in ipairs(dropped) do
    ctx.sorted[global.past_fleets][fleet] = false
  end
  return { dropped = dropped }
end)
