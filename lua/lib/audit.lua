-- The audit log: who did what, the newest 100,000 entries of a fleet or of what is global.
local keys = require("lib.keys")
local writes = require("lib.writes")

local audit = {}

-- Adds an entry, with more names and values after the target.
function audit.add(ctx, action, target, ...)
  local entry = { "at", ctx.now_text, "actor", ctx.actor, "action", action, "target", target, ... }
  writes.later(ctx, function()
    redis.call("XADD", keys.audit, "MAXLEN", "~", "100000", "*", unpack(entry))
  end)
end

return audit
