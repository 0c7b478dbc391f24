-- Stores the hash of a new API key.
--
-- KEYS   the global keys (lib/global_keys.lua)
-- ARGV   operation (lib/kept.lua), actor, the most keys, hash, and the key's description as JSON
-- Reply  "ok" and the description, with created_at in ms; or too_many_keys
-- Twice  the second run answers as the first
local args = require("lib.args")
local audit = require("lib.audit")
local format = require("lib.format")
local kept = require("lib.global_kept")
local keys = require("lib.global_keys")
local memory = require("lib.memory")
local writes = require("lib.writes")

local operation, actor, limit, hash, description = args.take(5)

local reply = kept.once(operation, function()
  if redis.call("HLEN", keys.api_keys) >= tonumber(limit) then
    return { "too_many_keys", "there are " .. limit .. " keys already; revoke one first" }
  elseif memory.refusal() then
    return memory.refusal()
  end
  local key = cjson.decode(description)
  key.created = tostring(args.now)
  description = cjson.encode(key)
  redis.call("HSET", keys.api_keys, hash, description)
  redis.call("HSET", keys.api_key_ids, key.id, hash)
  redis.call("SET", keys.format, format.VERSION)
  audit(
    keys.audit,
    actor,
    "key.create",
    key.name,
    "env",
    key.env,
    "fleet",
    key.fleet,
    "detail",
    key.role .. " " .. key.id
  )
  return { "ok", description }
end)
writes.flush()
return reply
