-- Takes or renews the lease on a fleet's webhook, and says what there is to send.
--
-- KEYS   the fleet's keys (lib/keys.lua)
-- ARGV   sender, the lease's length in ms
-- Reply  "none" without a webhook; "taken" while another sender has the lease; or "yours", the
--        ms until an event is due (-1: there is none), version, cursor, attempts, url, secret
-- Twice  the second run renews the lease
local args = require("lib.args")
local keys = require("lib.keys")
local webhook = require("lib.webhook")

local hook = webhook.load()
if not hook then
  return { "none" }
end

local sender, length = args.take(2)
local left = webhook.time_until(hook.leased_until)
if hook.sender ~= sender and left > 0 then
  return { "taken" }
end
-- An idle sender asks several times a second, and most of those need write nothing.
if left < tonumber(length) * 0.9 then
  hook.sender, hook.leased_until = sender, args.now + tonumber(length)
  webhook.save(hook)
end

local waiting = redis.call("XRANGE", keys.events, "(" .. hook.cursor, "+", "COUNT", 1)[1]
local due_in = waiting and webhook.time_until(hook.retry_at) or -1
return { "yours", due_in, hook.version, hook.cursor, hook.attempts, hook.url, hook.secret }
