-- Reads a fleet's events, oldest first.
--
-- KEYS   the fleet's keys (lib/keys.lua)
-- ARGV   the id to start after or "", limit
-- Reply  "ok", the id of the last event that the log has dropped or "", then each event as its id and a
--        list of names and values
-- Twice  it writes nothing
local args = require("lib.args")
local keys = require("lib.keys")

local after, limit = args.take(2)
local reply = redis.call("XRANGE", keys.events, after == "" and "-" or "(" .. after, "+", "COUNT", limit)
table.insert(reply, 1, redis.call("HGET", keys.meta, "events_lost_to") or "")
table.insert(reply, 1, "ok")
return reply
