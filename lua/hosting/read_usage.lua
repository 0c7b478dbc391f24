-- Reads what a process has used.
--
-- KEYS   the fleet's keys (lib/keys.lua)
-- ARGV   the process's id
-- Reply  "ok" and its samples (hosting/lib/usage.lua); or not_found
-- Twice  it writes nothing
local args = require("lib.args")
local lifecycle = require("hosting.lib.lifecycle")
local usage = require("hosting.lib.usage")

local p = lifecycle.open((args.take(1)))
return p and { "ok", usage.samples(p) } or lifecycle.NOT_FOUND
