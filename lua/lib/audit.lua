-- The audit log: who did what, the newest 100,000 entries of each stream.
local args = require("lib.args")
local writes = require("lib.writes")

-- Adds an entry to a stream, with more names and values after the target.
return function(stream, actor, action, target, ...)
  local entry = { "at", tostring(args.now), "actor", actor, "action", action, "target", target, ... }
  writes.later(function()
    redis.call("XADD", stream, "MAXLEN", "~", "100000", "*", unpack(entry))
  end)
end
