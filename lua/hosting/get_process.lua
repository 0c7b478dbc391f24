-- Reads one process as it is now.
--
-- KEYS   the fleet's keys (lib/keys.lua)
-- ARGV   the process's id
-- Reply  "ok" and its record (hosting/lib/processes.lua); or not_found
-- Twice  it writes nothing
local args = require("lib.args")
local lifecycle = require("hosting.lib.lifecycle")

local p = lifecycle.open((args.take(1)))
return p and { "ok", cjson.encode(p) } or lifecycle.NOT_FOUND
