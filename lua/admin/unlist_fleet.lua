-- Takes a fleet that no longer exists out of the directory.
--
-- Request  env, fleet, and deleted when the caller has deleted it
-- Reply    nothing
-- Twice    the second run finds it gone, and writes no second audit entry
local audit = require("lib.audit")
local global = require("lib.global_keys")
local operation = require("lib.operation")

return operation.write_global(function(ctx, request)
  local env, name = request.env, request.fleet
  if redis.call("ZREM", global.fleets, env .. "/" .. name) == 1 then
    ctx.counters[global.envs][env] = -1
    if request.deleted then
      audit.add(ctx, "fleet.delete", name, "env", env, "fleet", name)
    end
  end
end)
