-- Counts the live rooms of a fleet, or of one of its instances.
--
-- KEYS   the fleet's keys (lib/keys.lua)
-- ARGV   an instance or ""
-- Reply  "ok" and the number
-- Twice  it writes nothing
local args = require("lib.args")
local fleet = require("lib.fleet")
local keys = require("lib.keys")

local instance = args.take(1)
return { "ok", instance == "" and fleet.number("rooms") or redis.call("HGET", keys.instances, instance) or 0 }
