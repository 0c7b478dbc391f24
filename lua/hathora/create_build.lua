-- Makes the record of a named build.
--
-- Request  build, its record; and the most builds
-- Reply    build; or invalid_request
-- Twice    the second run knows the record by its folder, and answers as the first
local audit = require("lib.audit")
local builds = require("hathora.lib.named_builds")
local format = require("lib.format")
local global = require("lib.global_keys")
local memory = require("lib.memory")
local operation = require("lib.operation")

return operation.write_global(function(ctx, request)
  local build = request.build
  local existing = builds.get(ctx, build.env, build.id)
  if existing and existing.folder == build.folder then
    return { build = cjson.encode(existing) }
  elseif existing then
    return { "invalid_request", "buildId: there is a build " .. build.id .. " already" }
  elseif redis.call("HLEN", global.builds) >= request.most then
    return { "invalid_request", "there are " .. request.most .. " builds already; delete one first" }
  elseif memory.refusal(ctx) then
    return memory.refusal(ctx)
  end
  build.status, build.created, build.created_by = "created", ctx.now, ctx.actor
  builds.put(ctx, build.env, build.id, build)
  audit.add(ctx, "build.create", build.id, "env", build.env)
  format.write_global(ctx)
  return { build = cjson.encode(build) }
end)
