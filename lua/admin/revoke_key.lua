-- Revokes an API key, if it is within the caller's reach.
--
-- Request  the key's id, and the caller's reach
-- Reply    nothing; or not_found
-- Twice    the second run answers as the first
local global = require("lib.global_keys")
local key_log = require("admin.lib.key_log")
local operation = require("lib.operation")

return operation.once_global(function(ctx, request)
  local hash, reach = redis.call("HGET", global.api_key_ids, request.id), request.reach
  local key = hash and cjson.decode(redis.call("HGET", global.api_keys, hash))
  if not key or reach.env and key.env ~= reach.env or reach.fleet and key.fleet ~= reach.fleet then
    return { "not_found", "there is no key with this id" }
  end
  ctx.hashes[global.api_keys][hash], ctx.hashes[global.api_key_ids][key.id] = false, false
  ctx.hashes[global.key_uses][key.id] = false
  key_log.add(ctx, "key.revoke", key)
end)
