-- Records the outcome of one attempt to send the event after the webhook's cursor.
--
-- KEYS   the fleet's keys (lib/keys.lua)
-- ARGV   sender, version and cursor as claimed, the event's id; after a failure also the number of
--        attempts, the ms until the next, and the error
-- Reply  "ok"; or "outdated" when the claim no longer holds, and nothing is written
-- Twice  the second run of a success is outdated, and that of a failure counts no further attempt
local args = require("lib.args")
local webhook = require("lib.webhook")

local sender, version, cursor, event = args.take(4)
local hook = webhook.load()
if not hook or hook.sender ~= sender or hook.version ~= version or hook.cursor ~= cursor then
  return { "outdated" }
end

if args.more() then
  local attempts, pause, cause = args.take(3)
  hook.attempts, hook.retry_at, hook.error = attempts, args.now + tonumber(pause), cause
  if hook.first_failed_at == "" then
    hook.first_failed_at = args.now
  end
else
  hook.cursor = event
  webhook.clear_failure(hook)
end
webhook.save(hook)
return { "ok" }
