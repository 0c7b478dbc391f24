-- Records how far a webhook's delivery has come, and how it fails.
--
-- Request  sender and version as claimed, cursor, ahead, failure and retry_at (admin/lib/webhook.lua)
-- Reply    outdated, when the claim no longer holds and nothing is written
-- Twice    the second run writes the same
local operation = require("lib.operation")
local streams = require("lib.streams")
local webhook = require("admin.lib.webhook")

return operation.write(function(ctx, request)
  local hook, failure = webhook.load(ctx), request.failure
  local is_ours = hook and hook.sender == request.sender and hook.version == request.version
  if not is_ours or streams.is_after(hook.cursor, request.cursor) then
    return { outdated = true }
  end
  if hook.cursor ~= request.cursor then
    hook.taken = ctx.now_text
  end
  hook.cursor, hook.ahead = request.cursor, request.ahead
  webhook.clear_failure(hook)
  if failure.attempts > 0 then
    hook.attempts, hook.first_failed_at, hook.retry_at = failure.attempts, failure.since, request.retry_at
    hook.error, hook.paused = failure.cause, failure.paused and "1" or ""
  end
  webhook.save(ctx, hook)
  return { outdated = false }
end)
