-- Takes a named build a step on.
--
-- KEYS   the global keys (lib/global_keys.lua)
-- ARGV   environment, id, folder, and a step: "uploaded" and the archive's id; "start", the run and the
--        image or ""; "renew" and the run; or "succeeded" or "failed", the run and the image's size
-- Reply  "ok"; or not_found, invalid_request
-- Twice  each step finds itself done
local args = require("lib.args")
local builds = require("hathora.lib.named_builds")
local writes = require("lib.writes")

local LEASE_MS = 60000

local env, id, folder, step, subject, detail = args.take(6)
local build = builds.get(env, id)
if not build or build.folder ~= folder then
  return builds.missing(id)
end

if step == "uploaded" then
  build.archive = build.archive or subject
elseif build.run ~= subject then
  if step ~= "start" then
    return { "invalid_request", "build " .. id .. " has been run again" }
  elseif build.status == "running" or build.status == "succeeded" then
    return { "invalid_request", "build " .. id .. " has the status " .. build.status .. ", and cannot be run again" }
  end
  build.status, build.run, build.image = "running", subject, detail
  build.started, build.lease, build.finished = args.now, args.now + LEASE_MS, nil
elseif step == "renew" then
  build.lease = args.now + LEASE_MS
elseif step ~= "start" then
  -- A lease that ran out was only a guess at the outcome.
  build.status, build.finished, build.image_size = step, build.finished or args.now, tonumber(detail)
end
builds.put(env, id, build)
writes.flush()
return { "ok" }
