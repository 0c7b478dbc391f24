-- Deletes a fleet that has no rooms, with its settings, deployments, events and audit log. Its
-- processes must stop first, or their agents would register them again, and its webhook must take
-- its events.
--
-- KEYS   the fleet's keys (lib/keys.lua)
-- Reply  "ok", and unless it is deleted, what another run must wait for; "again" while silent rooms
--        are still being removed; or fleet_in_use
-- Twice  the second run finds no fleet
local deadlines = require("rooms.lib.deadlines")
local hosting = require("hosting.lib.hosting")
local lifecycle = require("hosting.lib.lifecycle")
local meta = require("lib.meta")
local processes = require("hosting.lib.processes")
local rooms = require("rooms.lib.rooms")
local webhook = require("admin.lib.webhook")

local more = deadlines.reap(100)
local live, suspended = meta.total("rooms"), meta.total("suspended")
local hook = webhook.load()
local undelivered = hook and webhook.is_behind(hook)
if live + suspended > 0 then
  local count = live .. (suspended > 0 and " live and " .. suspended .. " suspended" or "")
  return more and { "again" } or { "fleet_in_use", "the fleet still has rooms: " .. count }
elseif undelivered and hook.attempts ~= "0" then
  return {
    "fleet_in_use",
    "the fleet's webhook is failing and has events to take; mend it, or remove it to give them up",
  }
elseif meta.total("processes") > 0 then
  meta.set("current", nil)
  meta.set("pending", nil)
  for _, entry in ipairs(hosting.range("list 0 ", 500)) do
    lifecycle.stop(processes.of_entry(entry), "operator")
  end
  rooms.commit()
  return { "ok", meta.total("processes") .. " of the fleet's processes are still stopping" }
elseif undelivered then
  return { "ok", "the fleet's webhook is still taking its events" }
end
redis.call("UNLINK", unpack(KEYS))
return { "ok" }
