-- Ends a person's session, if it is within the caller's reach.
--
-- Request  its id, and the caller's reach
-- Reply    nothing; or not_found
-- Twice    the second run answers as the first
local global = require("lib.global_keys")
local key_log = require("admin.lib.key_log")
local operation = require("lib.operation")
local sessions = require("admin.lib.sessions")

return operation.once_global(function(ctx, request)
  local stored, reach = redis.call("HGET", global.sessions, request.id), request.reach
  local session = stored and cjson.decode(stored)
  if not session or reach.env and session.env ~= reach.env or reach.fleet and session.fleet ~= reach.fleet then
    return { "not_found", "there is no session with this id" }
  end
  sessions.forget(ctx, session.id)
  key_log.add(ctx, "session.end", session)
end)
