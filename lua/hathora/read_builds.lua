-- Reads one named build of an environment, or all of them.
--
-- Request  env, and id or ""
-- Reply    now, and builds, each its record; or not_found
-- Twice    it writes nothing
local builds = require("hathora.lib.named_builds")
local global = require("lib.global_keys")
local operation = require("lib.operation")

return operation.read_global(function(ctx, request)
  if request.id ~= "" then
    local build = builds.get(ctx, request.env, request.id)
    return build and { now = ctx.now, builds = { cjson.encode(build) } } or builds.missing(request.id)
  end
  local list = {}
  for _, stored in ipairs(redis.call("HVALS", global.builds)) do
    local build = builds.decode(ctx, stored)
    if build.env == request.env then
      list[#list + 1] = cjson.encode(build)
    end
  end
  return { now = ctx.now, builds = list }
end)
