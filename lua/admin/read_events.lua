-- Reads a fleet's events, oldest first.
--
-- Request  after, an id or ""; limit
-- Reply    events, each its id and a list of names and values; and lost_to, the id of the last event that the
--          log has dropped or ""
-- Twice    it writes nothing
local keys = require("lib.keys")
local operation = require("lib.operation")

return operation.read(function(ctx, request)
  local from = request.after == "" and "-" or "(" .. request.after
  return {
    events = redis.call("XRANGE", keys.events, from, "+", "COUNT", request.limit),
    lost_to = ctx.meta.events_lost_to or "",
  }
end)
