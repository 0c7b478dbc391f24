-- Deletes a fleet that has no rooms, with its settings, deployments and events. Its audit log stays. Its
-- processes must stop first, or their agents would register them again, and its webhook must take
-- its events.
--
-- Reply    waits_for, what another run must wait for, or "" when it is deleted; "again" while silent rooms are
--          still being removed; or fleet_in_use
-- Twice    the second run finds no fleet
local deadlines = require("rooms.lib.deadlines")
local hosting = require("hosting.lib.hosting")
local keys = require("lib.keys")
local lifecycle = require("hosting.lib.lifecycle")
local meta = require("lib.meta")
local operation = require("lib.operation")
local processes = require("hosting.lib.processes")
local webhook = require("admin.lib.webhook")
local writes = require("lib.writes")

return operation.write(function(ctx)
  if not ctx.exists then
    return { waits_for = "" }
  end
  local more = deadlines.reap(ctx, 100)
  local live, suspended = meta.total(ctx, "rooms"), meta.total(ctx, "suspended")
  local hook = webhook.load(ctx)
  local undelivered = hook and webhook.is_behind(hook)
  if live + suspended > 0 then
    local count = live .. (suspended > 0 and " live and " .. suspended .. " suspended" or "")
    return more and { "again" } or { "fleet_in_use", "the fleet still has rooms: " .. count }
  elseif undelivered and hook.attempts ~= "0" then
    return {
      "fleet_in_use",
      "the fleet's webhook is failing and has events to take; mend it, or remove it to give them up",
    }
  elseif meta.total(ctx, "processes") > 0 then
    meta.set(ctx, "current", nil)
    meta.set(ctx, "pending", nil)
    for _, entry in ipairs(hosting.range(ctx, "list 0 ", 500)) do
      lifecycle.stop(ctx, processes.of_entry(ctx, entry), "operator")
    end
    return { waits_for = meta.total(ctx, "processes") .. " of the fleet's processes are still stopping" }
  elseif undelivered then
    return { waits_for = "the fleet's webhook is still taking its events" }
  end
  writes.later(ctx, function()
    for _, key in pairs(keys) do
      if key ~= keys.audit then
        redis.call("UNLINK", key)
      end
    end
  end)
  return { waits_for = "" }
end)
