-- Makes the record of a named build.
--
-- KEYS   the global keys (lib/global_keys.lua)
-- ARGV   actor, the most builds, environment, id, and the record as JSON
-- Reply  "ok" and the record; or invalid_request
-- Twice  the second run knows the record by its folder, and answers as the first
local args = require("lib.args")
local audit = require("lib.audit")
local builds = require("hathora.lib.named_builds")
local format = require("lib.format")
local keys = require("lib.global_keys")
local memory = require("lib.memory")
local writes = require("lib.writes")

local actor, limit, env, id, record = args.take(5)

local build, existing = cjson.decode(record), builds.get(env, id)
if existing and existing.folder == build.folder then
  return { "ok", cjson.encode(existing) }
elseif existing then
  return { "invalid_request", "buildId: there is a build " .. id .. " already" }
elseif redis.call("HLEN", keys.builds) >= tonumber(limit) then
  return { "invalid_request", "there are " .. limit .. " builds already; delete one first" }
elseif memory.refusal() then
  return memory.refusal()
end
build.status, build.created, build.created_by = "created", args.now, actor
builds.put(env, id, build)
audit(keys.audit, actor, "build.create", id, "env", env)
writes.flush()
redis.call("SET", keys.format, format.VERSION)
return { "ok", cjson.encode(build) }
