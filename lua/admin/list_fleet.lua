-- Lists a fleet in the directory, which comes before its first write.
--
-- KEYS   the global keys (lib/global_keys.lua)
-- ARGV   environment, fleet, the most environments, the most fleets in one
-- Reply  "ok"; or too_many_fleets
-- Twice  the second run finds it listed
local args = require("lib.args")
local format = require("lib.format")
local keys = require("lib.global_keys")
local memory = require("lib.memory")

local env, name, max_envs, max_fleets = args.take(4)
if redis.call("ZSCORE", keys.fleets, env .. "/" .. name) then
  return { "ok" }
end

local fleets = tonumber(redis.call("HGET", keys.envs, env) or "0")
if fleets == 0 and redis.call("HLEN", keys.envs) >= tonumber(max_envs) then
  return { "too_many_fleets", "there are " .. max_envs .. " environments already; delete the fleets of one first" }
elseif fleets >= tonumber(max_fleets) then
  return { "too_many_fleets", "environment " .. env .. " has " .. max_fleets .. " fleets already; delete one first" }
elseif memory.refusal() then
  return memory.refusal()
end
redis.call("ZADD", keys.fleets, 0, env .. "/" .. name)
redis.call("HINCRBY", keys.envs, env, 1)
redis.call("SET", keys.format, format.VERSION)
return { "ok" }
