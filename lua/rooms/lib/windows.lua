-- When a silent room is stale, and when it is removed.
local args = require("lib.args")
local fleet = require("lib.fleet")
local meta = require("lib.meta")

local windows = {}

local now, settings = args.now, fleet.settings

-- A room that was last answered before the interval was shortened still beats on the old one. It
-- gets the time that it needs to come back and hear the new one.
local retimed_at, old_interval = fleet.number("retimed_at"), fleet.number("old_interval_ms")
local slack = math.max(0, old_interval + math.min(old_interval, settings.stale_after_ms) - settings.stale_after_ms)

-- Returns the time from which a room's windows count.
function windows.start(beat_at)
  return beat_at <= retimed_at and beat_at + slack or beat_at
end

-- Each sweep says by when the next will have run. A promise that lapsed means that no front end
-- could reach the fleet, so no beat could be taken either.
local alive_until = fleet.number("alive_until")
windows.resumed_at = alive_until > 0 and now > alive_until and now or fleet.number("resumed_at")

-- Rooms whose windows started at or before these times are stale, and are gone.
windows.stale_cut = now - settings.stale_after_ms
windows.remove_cut = now - settings.remove_after_ms
if windows.resumed_at > windows.remove_cut then
  windows.remove_cut = 0
end

-- Returns when a room goes whose windows started at a time.
function windows.removed_at(since)
  return math.max(since, windows.resumed_at) + settings.remove_after_ms
end

-- Returns the time by which a sweep may be late before it counts as an outage: short enough that no
-- server can lose its room to a gap that goes unnoticed.
function windows.tolerance()
  local interval = settings.beat_interval_ms
  return math.max(250, math.min(interval, math.floor((settings.remove_after_ms - interval) / 3)))
end

-- Reports whether the fleet has nothing that could go silent.
function windows.is_idle()
  return meta.total("rooms") + meta.total("processes") == 0
end

-- Comes before a room or process is added, and reports whether it is the first. An idle fleet is swept
-- seldom, which would hide an outage that began now.
function windows.expect_sweeps()
  local first = windows.is_idle()
  if first then
    meta.set("alive_until", now + windows.tolerance())
  end
  return first
end

return windows
