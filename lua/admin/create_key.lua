-- Stores the hash of a new API key.
--
-- Request  hash, the key's description, and the most keys
-- Reply    key, the description with the time at which it was created; or too_many_keys
-- Twice    the second run answers as the first
local format = require("lib.format")
local global = require("lib.global_keys")
local key_log = require("admin.lib.key_log")
local memory = require("lib.memory")
local operation = require("lib.operation")

return operation.once_global(function(ctx, request)
  if redis.call("HLEN", global.api_keys) >= request.most then
    return { "too_many_keys", "there are " .. request.most .. " keys already; revoke one first" }
  elseif memory.refusal(ctx) then
    return memory.refusal(ctx)
  end
  local key = request.description
  key.created = ctx.now_text
  local stored = cjson.encode(key)
  ctx.hashes[global.api_keys][request.hash], ctx.hashes[global.api_key_ids][key.id] = stored, request.hash
  format.write_global(ctx)
  key_log.add(ctx, "key.create", key)
  return { key = stored }
end)
