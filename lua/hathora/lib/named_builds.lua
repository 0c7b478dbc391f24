-- The builds that belong to an environment and have a name (internal/hosting/named_builds.go).
--
-- A running build has run, which names the attempt, and lease, by when its front end must renew it.
local args = require("lib.args")
local keys = require("lib.global_keys")
local writes = require("lib.writes")

local builds = {}

local records = writes.hash(keys.builds)

function builds.decode(stored)
  local build = cjson.decode(stored)
  if build.status == "running" and build.lease <= args.now then
    build.status, build.finished = "failed", build.lease
  end
  return build
end

function builds.get(env, id)
  local stored = redis.call("HGET", keys.builds, env .. "/" .. id)
  return stored and builds.decode(stored)
end

-- Stores a build, or with false removes it.
function builds.put(env, id, build)
  records[env .. "/" .. id] = build and cjson.encode(build)
end

function builds.missing(id)
  return { "not_found", "there is no build " .. id }
end

return builds
