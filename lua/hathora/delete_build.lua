-- Removes the record of a named build that is not running.
--
-- Request  env, id
-- Reply    the build's folder; or not_found, invalid_request
-- Twice    the second run answers as the first
local audit = require("lib.audit")
local builds = require("hathora.lib.named_builds")
local operation = require("lib.operation")

return operation.once_global(function(ctx, request)
  local env, id = request.env, request.id
  local build = builds.get(ctx, env, id)
  if not build then
    return builds.missing(id)
  elseif build.status == "running" then
    return { "invalid_request", "build " .. id .. " is running; delete it when it has ended" }
  end
  builds.put(ctx, env, id, false)
  audit.add(ctx, "build.delete", id, "env", env)
  return { folder = build.folder }
end)
