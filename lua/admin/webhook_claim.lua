-- Takes or renews the lease on a fleet's webhook, and says how far its delivery is. It also shortens a
-- log that grew while the webhook was behind, since a quiet fleet would keep that for good.
--
-- KEYS   the fleet's keys (lib/keys.lua)
-- ARGV   sender, the lease's length in ms
-- Reply  "none" without a webhook, "paused", "taken" while another sender has the lease, or "yours";
--        1 while the log has more to drop; and a list of names and values, empty but for "yours"
-- Twice  the second run renews the lease
local args = require("lib.args")
local events = require("lib.events")
local fleet = require("lib.fleet")
local keys = require("lib.keys")
local streams = require("lib.streams")
local webhook = require("admin.lib.webhook")

local trimming = events.trim() and 1 or 0
local hook = webhook.load()
if not hook then
  return { "none", trimming, {} }
elseif hook.paused ~= "" then
  return { "paused", trimming, {} }
end

local sender, length = args.take(2)
local left = webhook.time_until(hook.leased_until)
if hook.sender ~= sender and left > 0 then
  return { "taken", trimming, {} }
end
-- An idle sender asks several times a second, and most of those need write nothing.
if left < tonumber(length) * 0.9 then
  hook.sender, hook.leased_until = sender, args.now + tonumber(length)
  webhook.save(hook)
end

hook.now, hook.newest, hook.lost_to = args.now, streams.last(keys.events), fleet.meta.events_lost_to
local pairs_of_hook = {}
for name, value in pairs(hook) do
  table.insert(pairs_of_hook, name)
  table.insert(pairs_of_hook, tostring(value))
end
return { "yours", trimming, pairs_of_hook }
