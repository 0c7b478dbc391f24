-- Reads the audit log of keys and deleted fleets, newest first.
--
-- KEYS   the global keys (lib/global_keys.lua)
-- ARGV   the newest id to read or "+", limit
-- Reply  "ok", then each entry as its id and a list of names and values
-- Twice  it writes nothing
local args = require("lib.args")
local keys = require("lib.global_keys")

local from, limit = args.take(2)
local reply = redis.call("XREVRANGE", keys.audit, from, "-", "COUNT", limit)
table.insert(reply, 1, "ok")
return reply
