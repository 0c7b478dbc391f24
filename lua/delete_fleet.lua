-- Deletes a fleet that has no rooms, with its settings, deployments, events and audit log. Its
-- processes must stop first, or their agents would register them again.
--
-- KEYS   the fleet's keys (lib/keys.lua)
-- Reply  "ok", and how many processes have yet to stop before another run can delete it; "again"
--        while silent rooms are still being removed; or fleet_in_use
-- Twice  the second run finds no fleet
local deadlines = require("lib.deadlines")
local hosting = require("lib.hosting")
local lifecycle = require("lib.lifecycle")
local meta = require("lib.meta")
local processes = require("lib.processes")
local rooms = require("lib.rooms")

local more = deadlines.reap(100)
local live, suspended = meta.total("rooms"), meta.total("suspended")
if live + suspended > 0 then
  local count = live .. (suspended > 0 and " live and " .. suspended .. " suspended" or "")
  return more and { "again" } or { "fleet_in_use", "the fleet still has rooms: " .. count }
elseif meta.total("processes") > 0 then
  meta.set("current", nil)
  meta.set("pending", nil)
  for _, entry in ipairs(hosting.range("list 0 ", 500)) do
    lifecycle.stop(processes.of_entry(entry), "operator")
  end
  rooms.commit()
  return { "ok", meta.total("processes") }
end
redis.call("UNLINK", unpack(KEYS))
return { "ok" }
