-- Records when keys were last used.
--
-- Request  uses: a time by the id of each key or session; and the most ids to keep
-- Reply    nothing
-- Twice    the second run finds no later time
local global = require("lib.global_keys")
local memory = require("lib.memory")
local operation = require("lib.operation")

return operation.write_global(function(ctx, request)
  local has_room = redis.call("HLEN", global.key_uses) < request.most and not memory.refusal(ctx)
  for id, at in pairs(request.uses) do
    local before = redis.call("HGET", global.key_uses, id)
    if before and tonumber(before) < tonumber(at) or not before and has_room then
      ctx.hashes[global.key_uses][id] = at
    end
  end
end)
