-- Applies a change of a fleet's timers, drains or version to one page of its rooms. The reaper does the same.
--
-- KEYS   the fleet's keys (lib/keys.lua)
-- Reply  "ok" when every room has it, else "again"
-- Twice  the second run takes the next page
local deadlines = require("rooms.lib.deadlines")
local rooms = require("rooms.lib.rooms")

local more = deadlines.review(100)
rooms.commit()
return { more and "again" or "ok" }
