-- Reads the description of one API key, or of all.
--
-- Request  a key's hash, or "" for all
-- Reply    keys: each description found
-- Twice    it writes nothing
local global = require("lib.global_keys")
local operation = require("lib.operation")

return operation.read_global(function(_, request)
  if request.hash == "" then
    return { keys = redis.call("HVALS", global.api_keys) }
  end
  local stored = redis.call("HGET", global.api_keys, request.hash)
  return { keys = stored and { stored } or {} }
end)
