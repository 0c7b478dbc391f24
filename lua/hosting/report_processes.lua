-- Takes an agent's reports of some of a fleet's processes.
--
-- KEYS   the fleet's keys (lib/keys.lua)
-- ARGV   the machine, then each report, as JSON (internal/hosting/reports.go)
-- Reply  "ok", then for each report its verdict and the ms within which the next must come
-- Twice  the second run finds each process as reported
local args = require("lib.args")
local fleet = require("lib.fleet")
local rooms = require("rooms.lib.rooms")
local take_report = require("hosting.lib.process_reports")

local SHORTEST_WAIT = 20

local machine, reply = cjson.decode((args.take(1))), { "ok" }
local interval = fleet.settings.beat_interval_ms
while args.more() do
  local verdict, soon = take_report(machine, cjson.decode((args.take(1))))
  reply[#reply + 1] = { verdict, math.max(SHORTEST_WAIT, math.min(interval, soon or interval)) }
end
rooms.commit()
return reply
