-- Reads a page of a stream, oldest first.
--
-- KEYS   the fleet's keys (lib/keys.lua), or the global ones (lib/global_keys.lua)
-- ARGV   "fleet" or "global", the key's name, the id to start after, the last id to read or "", limit
-- Reply  "ok", the last id to read, then each entry as its id and a list of names and values
-- Twice  it writes nothing
local args = require("lib.args")
local streams = require("lib.streams")

local scope, name, after, last, limit = args.take(5)
local key = (scope == "global" and require("lib.global_keys") or require("lib.keys"))[name]

last = last ~= "" and last or streams.last(key)
local reply = streams.is_after(last, after) and redis.call("XRANGE", key, "(" .. after, last, "COUNT", limit) or {}
table.insert(reply, 1, last)
table.insert(reply, 1, "ok")
return reply
