-- Gives up the lease on a fleet's webhook, so that another front end need not wait for its end.
--
-- KEYS   the fleet's keys (lib/keys.lua)
-- ARGV   sender
-- Reply  "ok"
-- Twice  the second run finds that the lease is not the sender's
local args = require("lib.args")
local webhook = require("admin.lib.webhook")

local hook = webhook.load()
if hook and hook.sender == args.take(1) then
  hook.sender, hook.leased_until = "", ""
  webhook.save(hook)
end
return { "ok" }
