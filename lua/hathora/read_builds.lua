-- Reads one named build of an environment, or all of them.
--
-- KEYS   the global keys (lib/global_keys.lua)
-- ARGV   environment, and an id or ""
-- Reply  "ok", the time, then each record as JSON; or not_found
-- Twice  it only reads
local args = require("lib.args")
local builds = require("hathora.lib.named_builds")
local keys = require("lib.global_keys")

local env, id = args.take(2)
local reply = { "ok", tostring(args.now) }
if id ~= "" then
  local build = builds.get(env, id)
  return build and { "ok", reply[2], cjson.encode(build) } or builds.missing(id)
end
for _, stored in ipairs(redis.call("HVALS", keys.builds)) do
  local build = builds.decode(stored)
  if build.env == env then
    reply[#reply + 1] = cjson.encode(build)
  end
end
return reply
