-- Reads the description of one API key or session, or of all.
--
-- Request  a secret's hash, with the id that its session would have; or "" for all
-- Reply    keys: each description found; and for all, uses: when each was last used, by its id
-- Twice    it writes nothing
local global = require("lib.global_keys")
local operation = require("lib.operation")

return operation.read_global(function(_, request)
  if request.hash ~= "" then
    local stored = redis.call("HGET", global.api_keys, request.hash) or redis.call("HGET", global.sessions, request.id)
    return { keys = stored and { stored } or {}, uses = {} }
  end
  local keys = redis.call("HVALS", global.api_keys)
  for _, stored in ipairs(redis.call("HVALS", global.sessions)) do
    keys[#keys + 1] = stored
  end
  return { keys = keys, uses = redis.call("HGETALL", global.key_uses) }
end)
