-- The builds that belong to an environment and have a name (internal/hosting/named_builds.go).
--
-- A running build has run, which names the attempt, and lease, by when its front end must renew it.
local global = require("lib.global_keys")

local builds = {}

function builds.decode(ctx, stored)
  local build = cjson.decode(stored)
  if build.status == "running" and build.lease <= ctx.now then
    build.status, build.finished = "failed", build.lease
  end
  return build
end

function builds.get(ctx, env, id)
  local stored = redis.call("HGET", global.builds, env .. "/" .. id)
  return stored and builds.decode(ctx, stored)
end

-- Stores a build, or with false removes it.
function builds.put(ctx, env, id, build)
  ctx.hashes[global.builds][env .. "/" .. id] = build and cjson.encode(build)
end

function builds.missing(id)
  return { "not_found", "there is no build " .. id }
end

return builds
