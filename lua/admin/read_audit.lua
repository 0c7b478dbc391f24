-- Reads a fleet's audit log, newest first.
--
-- KEYS   the fleet's keys (lib/keys.lua)
-- ARGV   the newest id to read or "+", limit
-- Reply  "ok", then each entry as its id and a list of names and values
-- Twice  it writes nothing
local args = require("lib.args")
local keys = require("lib.keys")

local from, limit = args.take(2)
local reply = redis.call("XREVRANGE", keys.audit, from, "-", "COUNT", limit)
table.insert(reply, 1, "ok")
return reply
