-- Revokes an API key, if it is within the caller's reach.
--
-- KEYS   the global keys (lib/global_keys.lua)
-- ARGV   operation (lib/kept.lua), actor, the key's id, the caller's environment and fleet or ""
-- Reply  "ok"; or not_found
-- Twice  the second run answers as the first
local args = require("lib.args")
local audit = require("lib.audit")
local kept = require("lib.global_kept")
local keys = require("lib.global_keys")
local writes = require("lib.writes")

local operation, actor, id, env, fleet = args.take(5)

local reply = kept.once(operation, function()
  local hash = redis.call("HGET", keys.api_key_ids, id)
  local key = hash and cjson.decode(redis.call("HGET", keys.api_keys, hash))
  if not key or env ~= "" and key.env ~= env or fleet ~= "" and key.fleet ~= fleet then
    return { "not_found", "there is no key with this id" }
  end
  redis.call("HDEL", keys.api_keys, hash)
  redis.call("HDEL", keys.api_key_ids, id)
  audit(keys.audit, actor, "key.revoke", key.name, "env", key.env, "fleet", key.fleet, "detail", key.role .. " " .. id)
  return { "ok" }
end)
writes.flush()
return reply
