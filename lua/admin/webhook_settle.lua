-- Records how far a webhook's delivery has come, and how it fails.
--
-- KEYS   the fleet's keys (lib/keys.lua)
-- ARGV   sender and version as claimed, cursor, ahead; during a failure also attempts, first_failed_at,
--        retry_at, error and paused (admin/lib/webhook.lua)
-- Reply  "ok"; or "outdated" when the claim no longer holds, and nothing is written
-- Twice  the second run writes the same
local args = require("lib.args")
local streams = require("lib.streams")
local webhook = require("admin.lib.webhook")

local sender, version, cursor, ahead = args.take(4)
local hook = webhook.load()
if not hook or hook.sender ~= sender or hook.version ~= version or streams.is_after(hook.cursor, cursor) then
  return { "outdated" }
end

hook.cursor, hook.ahead = cursor, ahead
if args.more() then
  hook.attempts, hook.first_failed_at, hook.retry_at, hook.error, hook.paused = args.take(5)
else
  webhook.clear_failure(hook)
end
webhook.save(hook)
return { "ok" }
