-- Stores a person's session. It forgets some that are over, and where there are too many, the next to end.
--
-- Request  its description, and the most sessions
-- Reply    nothing
-- Twice    the second run writes no second audit entry
local format = require("lib.format")
local global = require("lib.global_keys")
local key_log = require("admin.lib.key_log")
local memory = require("lib.memory")
local operation = require("lib.operation")
local sessions = require("admin.lib.sessions")

return operation.once_global(function(ctx, request)
  if memory.refusal(ctx) then
    return memory.refusal(ctx)
  end
  local by_end = redis.call("ZCARD", global.sessions_until) >= request.most and "+inf" or ctx.now_text
  local limit = by_end == "+inf" and 1 or 100
  for _, id in ipairs(redis.call("ZRANGEBYSCORE", global.sessions_until, "-inf", by_end, "LIMIT", 0, limit)) do
    sessions.forget(ctx, id)
  end
  local session = request.description
  session.created = ctx.now_text
  ctx.hashes[global.sessions][session.id] = cjson.encode(session)
  ctx.sorted[global.sessions_until][session.id] = session.expires
  format.write_global(ctx)
  key_log.add(ctx, "session.start", session)
end)
