-- Removes the record of a named build that is not running.
--
-- KEYS   the global keys (lib/global_keys.lua)
-- ARGV   operation (lib/kept.lua), actor, environment, id
-- Reply  "ok" and the build's folder; or not_found, invalid_request
-- Twice  the second run answers as the first
local args = require("lib.args")
local audit = require("lib.audit")
local builds = require("hathora.lib.named_builds")
local kept = require("lib.global_kept")
local keys = require("lib.global_keys")
local writes = require("lib.writes")

local operation, actor, env, id = args.take(4)

local reply = kept.once(operation, function()
  local build = builds.get(env, id)
  if not build then
    return builds.missing(id)
  elseif build.status == "running" then
    return { "invalid_request", "build " .. id .. " is running; delete it when it has ended" }
  end
  builds.put(env, id, false)
  audit(keys.audit, actor, "build.delete", id, "env", env)
  return { "ok", build.folder }
end)
writes.flush()
return reply
