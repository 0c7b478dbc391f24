-- Reads the description of one API key, or of all.
--
-- KEYS   the global keys (lib/global_keys.lua)
-- ARGV   a key's hash, or "" for all
-- Reply  "ok", then each description found
-- Twice  it writes nothing
local args = require("lib.args")
local keys = require("lib.global_keys")

local hash = args.take(1)
if hash ~= "" then
  return { "ok", redis.call("HGET", keys.api_keys, hash) or nil }
end
local reply = redis.call("HVALS", keys.api_keys)
table.insert(reply, 1, "ok")
return reply
