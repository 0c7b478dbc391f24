-- Reads a page of the directory, and forgets some outcomes and machines whose time is up.
--
-- KEYS   the global keys (lib/global_keys.lua)
-- ARGV   environment or "" for all, the last "env/fleet" of the page before or "", page size
-- Reply  "ok", then "env/fleet" in order
-- Twice  it answers the same
local args = require("lib.args")
local kept = require("lib.global_kept")
local keys = require("lib.global_keys")
local machines = require("hosting.lib.machines")
local writes = require("lib.writes")

local env, after, size = args.take(3)
kept.expire(200)
machines.expire()
writes.flush()

local prefix = env ~= "" and env .. "/" or ""
local from = after ~= "" and after or prefix
local reply =
  redis.call("ZRANGEBYLEX", keys.fleets, from == "" and "-" or "(" .. from, "(" .. prefix .. "~", "LIMIT", 0, size)
table.insert(reply, 1, "ok")
return reply
