-- Takes or renews the lease on a fleet's webhook, and says how far its delivery is.
--
-- Request  sender, and the lease's length_ms
-- Reply    exists; and the lease (internal/server/webhook/lease.go), unless the webhook is paused or another
--          sender has it
-- Twice    the second run renews the lease
local keys = require("lib.keys")
local operation = require("lib.operation")
local streams = require("lib.streams")
local webhook = require("admin.lib.webhook")

return operation.write(function(ctx, request)
  local hook = webhook.load(ctx)
  local left = hook and webhook.time_until(ctx, hook.leased_until)
  if not hook or hook.paused ~= "" or hook.sender ~= request.sender and left > 0 then
    return { exists = hook ~= nil }
  end
  -- An idle sender asks several times a second, and most of those need write nothing.
  if left < request.length_ms * 0.9 then
    hook.sender, hook.leased_until = request.sender, ctx.now + request.length_ms
    webhook.save(ctx, hook)
  end
  local lease = {
    now = ctx.now,
    url = hook.url,
    secret = hook.secret,
    version = hook.version,
    cursor = hook.cursor,
    ahead = hook.ahead,
    failure = webhook.failure(hook),
    retry_at = hook.retry_at ~= "" and tonumber(hook.retry_at) or 0,
    newest = streams.last(keys.events),
    lost_to = ctx.meta.events_lost_to or "",
  }
  return { exists = true, lease = lease }
end)
