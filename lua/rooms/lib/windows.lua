-- When a silent room is stale, and when it is removed.
local meta = require("lib.meta")

local windows = {}

local FIRST_EXCUSED, MOST_EXCUSED = 5000, 30000

-- Returns the times that hold for the whole call. Rooms whose windows started at or before stale_cut
-- are stale, and those at or before remove_cut are gone.
function windows.of(ctx)
  if not ctx.windows then
    local now, settings = ctx.now, ctx.settings
    -- Each sweep says by when the next will have run. A promise that lapsed means that no front end
    -- could reach the fleet, so no beat could be taken either.
    local alive_until, old_interval = meta.number(ctx, "alive_until"), meta.number(ctx, "old_interval_ms")
    local resumed_at = alive_until > 0 and now > alive_until and now or meta.number(ctx, "resumed_at")
    local remove_cut = now - settings.remove_after_ms
    ctx.windows = {
      resumed_at = resumed_at,
      stale_cut = now - settings.stale_after_ms,
      remove_cut = resumed_at > remove_cut and 0 or remove_cut,
      -- A room that was last answered before the interval was shortened still beats on the old one. It
      -- gets the time that it needs to come back and hear the new one.
      retimed_at = meta.number(ctx, "retimed_at"),
      slack = math.max(0, old_interval + math.min(old_interval, settings.stale_after_ms) - settings.stale_after_ms),
      excused_at = meta.number(ctx, "excused_at"),
    }
  end
  return ctx.windows
end

-- Returns the time from which a room's windows count.
function windows.start(ctx, beat_at)
  local times = ctx.windows or windows.of(ctx)
  local start = beat_at <= times.retimed_at and beat_at + times.slack or beat_at
  return beat_at <= times.excused_at and start + meta.number(ctx, "excused_ms") or start
end

-- Stops the windows, up to a limit, for as long as a front end keeps saying that it is too busy to let servers in.
function windows.excuse(ctx)
  local since_last = ctx.now - meta.number(ctx, "excused_at")
  local goes_on = since_last >= 0 and since_last < MOST_EXCUSED
  meta.set(
    ctx,
    "excused_ms",
    goes_on and math.min(MOST_EXCUSED, meta.number(ctx, "excused_ms") + since_last) or FIRST_EXCUSED
  )
  meta.set(ctx, "excused_at", ctx.now)
  ctx.windows = nil
end

-- Returns when a room goes whose windows started at a time.
function windows.removed_at(ctx, since)
  return math.max(since, windows.of(ctx).resumed_at) + ctx.settings.remove_after_ms
end

-- Returns the time by which a sweep may be late before it counts as an outage: short enough that no
-- server can lose its room to a gap that goes unnoticed.
function windows.tolerance(ctx)
  local interval = ctx.settings.beat_interval_ms
  return math.max(250, math.min(interval, math.floor((ctx.settings.remove_after_ms - interval) / 3)))
end

-- Returns the longest time between two sweeps. With the tolerance, that is the longest outage that can go
-- unnoticed. A server's last beat before it and its first after it may each be an interval away.
function windows.longest_pause(ctx)
  local settings, tolerance = ctx.settings, windows.tolerance(ctx)
  return math.max(math.min(1000, tolerance / 2), settings.remove_after_ms - 3 * settings.beat_interval_ms - tolerance)
end

-- Reports whether the fleet has nothing that could go silent.
function windows.is_idle(ctx)
  return meta.total(ctx, "rooms") + meta.total(ctx, "processes") == 0
end

-- Comes before a room or process is added, and reports whether it is the first. An idle fleet is swept
-- seldom, which would hide an outage that began now.
function windows.expect_sweeps(ctx)
  local first = windows.is_idle(ctx)
  if first then
    windows.of(ctx)
    meta.set(ctx, "alive_until", ctx.now + windows.tolerance(ctx))
    meta.set(ctx, "sweep_at", nil)
    ctx.needs_sweep = true
  end
  return first
end

return windows
