-- Deletes a fleet that has no rooms, with its settings, events and audit log.
--
-- KEYS   the fleet's keys (lib/keys.lua)
-- Reply  "ok"; "again" while silent rooms are still being removed; or fleet_in_use
-- Twice  the second run finds no fleet
local deadlines = require("lib.deadlines")
local meta = require("lib.meta")

local more = deadlines.reap(100)
local left = meta.total("rooms")
if left > 0 then
  return more and { "again" } or { "fleet_in_use", "the fleet still has rooms: " .. left }
end
redis.call("UNLINK", unpack(KEYS))
return { "ok" }
