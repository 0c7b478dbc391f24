-- The audit log: who did what, the newest 100,000 entries of a fleet or of what is global.
local keys = require("lib.keys")
local writes = require("lib.writes")

local audit = {}

local function append(ctx, entry)
  writes.later(ctx, function()
    redis.call("XADD", keys.audit, "MAXLEN", "~", "100000", "*", "at", ctx.now_text, unpack(entry))
  end)
end

-- Adds an entry, with more names and values after the target.
function audit.add(ctx, action, target, ...)
  append(ctx, { "actor", ctx.actor, "actor_id", ctx.actor_id, "action", action, "target", target, ... })
end

-- Adds one for what usher did by its own rules.
function audit.add_own(ctx, action, target, detail)
  append(ctx, { "actor", "usher", "action", action, "target", target, "detail", detail })
end

-- Adds a change to a list of words for an entry's detail.
function audit.note(changes, name, old, new)
  changes[#changes + 1] = name .. ": " .. tostring(old or "none") .. " -> " .. tostring(new or "none")
end

return audit
