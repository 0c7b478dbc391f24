-- One bounded pass of the reaper over a fleet.
--
-- KEYS   the fleet's keys (lib/keys.lua)
-- ARGV   how many rooms each step may change
-- Reply  the ms until the next pass (0: more is due now), the number of rooms and processes, or -1 when
--        the fleet does not exist, 1 when it needs reconcile.lua, and 1 when it needs upgrade_fleet.lua
-- Twice  the second run is the next pass
local args = require("lib.args")
local deadlines = require("rooms.lib.deadlines")
local fleet = require("lib.fleet")
local kept = require("lib.fleet_kept")
local keys = require("lib.keys")
local meta = require("lib.meta")
local rooms = require("rooms.lib.rooms")
local windows = require("rooms.lib.windows")

local SHORTEST_WAIT, LONGEST_WAIT, EMPTY_WAIT = 25, 1000, 10000

local limit = tonumber((args.take(1)))
local now, settings = args.now, fleet.settings
if not fleet.exists then
  return { EMPTY_WAIT, -1 }
elseif fleet.number("import_until") > now then
  -- It is only partly there (import_fleet.lua).
  return { LONGEST_WAIT, 1, 0 }
end

local more = deadlines.reap(limit) or deadlines.review(limit)
rooms.commit()
if not more and fleet.meta.drains and redis.call("ZCOUNT", keys.due, "-inf", now) == 0 then
  deadlines.forget_drains()
end
more = kept.expire(limit * 3) or more
rooms.commit()

local tolerance = windows.tolerance()
local wait = windows.is_idle() and EMPTY_WAIT or math.min(LONGEST_WAIT, tolerance / 2)

local function wait_for(key, earliest, window)
  local score = redis.call("ZRANGE", key, 0, 0, "WITHSCORES")[2]
  if score then
    -- miniredis writes a round score in a form that its tonumber cannot read.
    wait = math.min(wait, math.max(tonumber(score) or 0, earliest) + window - now)
  end
end
wait_for(keys.due, 0, 0)
-- A timer that starts after this pass must not end long before the next.
for _, name in ipairs({ "hold_ms", "room_lifetime_ms", "empty_timeout_ms" }) do
  wait = settings[name] > 0 and meta.total("rooms") > 0 and math.min(wait, settings[name]) or wait
end
wait_for(keys.fresh, 0, settings.stale_after_ms)
wait_for(keys.stale, windows.resumed_at, settings.remove_after_ms)
wait = more and 0 or math.max(SHORTEST_WAIT, math.floor(wait))

meta.set("alive_until", math.floor(now + wait + tolerance))
meta.set("resumed_at", windows.resumed_at)
meta.commit()
local count = meta.total("rooms") + meta.total("processes")
return { wait, count, fleet.meta.hosting and 1 or 0, fleet.meta.upgrade and 1 or 0 }
