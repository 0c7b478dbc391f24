-- Takes a fleet that no longer exists out of the directory.
--
-- KEYS   the global keys (lib/global_keys.lua)
-- ARGV   environment, fleet, and who deleted it or ""
-- Reply  "ok"
-- Twice  the second run finds it gone, and writes no second audit entry
local args = require("lib.args")
local audit = require("lib.audit")
local keys = require("lib.global_keys")
local writes = require("lib.writes")

local env, name, actor = args.take(3)
if redis.call("ZREM", keys.fleets, env .. "/" .. name) == 1 then
  if redis.call("HINCRBY", keys.envs, env, -1) <= 0 then
    redis.call("HDEL", keys.envs, env)
  end
  if actor ~= "" then
    audit(keys.audit, actor, "fleet.delete", name, "env", env, "fleet", name)
  end
end
writes.flush()
return { "ok" }
