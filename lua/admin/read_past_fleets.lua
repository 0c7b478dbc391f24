-- Reads which fleets were deleted, and have left an audit log.
--
-- Reply    fleets, each as "env/name"
-- Twice    it writes nothing
local global = require("lib.global_keys")
local operation = require("lib.operation")

return operation.read_global(function()
  return { fleets = redis.call("ZRANGE", global.past_fleets, 0, -1) }
end)
