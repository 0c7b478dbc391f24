-- Has an earlier usher refuse the whole store at its start, and not only the fleets that are upgraded.
--
-- KEYS   the global keys (lib/global_keys.lua)
-- Reply  "ok"
-- Twice  the second run finds it raised
local format = require("lib.format")
local keys = require("lib.global_keys")
local memory = require("lib.memory")

if redis.call("GET", keys.format) ~= tostring(format.VERSION) then
  memory.unlock()
  redis.call("SET", keys.format, format.VERSION)
end
return { "ok" }
