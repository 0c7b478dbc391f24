-- Takes a named build a step on.
--
-- Request  env, id, folder, and a step: "uploaded", with the archive; "start", with the run and its image or
--          ""; "renew", with the run; or "succeeded" or "failed", with the run and the image_size
-- Reply    nothing; or not_found, invalid_request
-- Twice    each step finds itself done
local builds = require("hathora.lib.named_builds")
local operation = require("lib.operation")

local LEASE_MS = 60000

return operation.write_global(function(ctx, request)
  local id, step = request.id, request.step
  local build = builds.get(ctx, request.env, id)
  if not build or build.folder ~= request.folder then
    return builds.missing(id)
  end

  if step == "uploaded" then
    build.archive = build.archive or request.archive
  elseif build.run ~= request.run then
    if step ~= "start" then
      return { "invalid_request", "build " .. id .. " has been run again" }
    elseif build.status == "running" or build.status == "succeeded" then
      return { "invalid_request", "build " .. id .. " has the status " .. build.status .. ", and cannot be run again" }
    end
    build.status, build.run, build.image = "running", request.run, request.image
    build.started, build.lease, build.finished = ctx.now, ctx.now + LEASE_MS, nil
  elseif step == "renew" then
    build.lease = ctx.now + LEASE_MS
  elseif step ~= "start" then
    -- A lease that ran out was only a guess at the outcome.
    build.status, build.finished, build.image_size = step, build.finished or ctx.now, request.image_size
  end
  builds.put(ctx, request.env, id, build)
end)
