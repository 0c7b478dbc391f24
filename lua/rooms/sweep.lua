-- One bounded pass of the reaper over a fleet.
--
-- Every front end asks for a pass when one is due, and the first makes it.
--
-- Request  limit, how many rooms each step may change; forced, for a pass even if none is due; and
--          excused, while servers have to wait for the front end
-- Reply    wait_ms until the next pass, 0 when more is due now; exists; has_webhook; swept, if this was a
--          pass; hosts, when it needs reconcile.lua; and is_old, when it needs upgrade_fleet.lua
-- Twice    the second run is the next pass
local deadlines = require("rooms.lib.deadlines")
local events = require("lib.events")
local expiring = require("lib.expiring")
local keys = require("lib.keys")
local meta = require("lib.meta")
local operation = require("lib.operation")
local windows = require("rooms.lib.windows")

-- A long wait ends on a tick, so that the passes of quiet fleets come together.
local SHORTEST_WAIT, HOSTING_WAIT, LONGEST_WAIT, TICK = 25, 1000, 10000, 500
-- A deadline that is set after a pass is at least one of these away.
local TIMERS = { "stale_after_ms", "hold_ms", "admit_ms", "reconnect_ms", "room_lifetime_ms", "empty_timeout_ms" }

-- Returns the ms until the first of a sorted set is due.
local function time_to(ctx, key, earliest, window)
  local score = redis.call("ZRANGE", key, 0, 0, "WITHSCORES")[2]
  -- miniredis writes a round score in a form that its tonumber cannot read.
  return score and math.max(tonumber(score) or 0, earliest) + window - ctx.now or math.huge
end

local function longest_wait(ctx)
  local wait = meta.total(ctx, "processes") > 0 and math.min(HOSTING_WAIT, windows.tolerance(ctx) / 2) or LONGEST_WAIT
  if not windows.is_idle(ctx) then
    wait = math.min(wait, windows.longest_pause(ctx))
    for _, name in ipairs(TIMERS) do
      wait = ctx.settings[name] > 0 and math.min(wait, ctx.settings[name]) or wait
    end
  end
  return wait >= 4 * TICK and wait - (ctx.now + wait) % TICK or wait
end

local function time_to_next_pass(ctx, limit)
  local settings, longest = ctx.settings, longest_wait(ctx)
  local until_stale = time_to(ctx, keys.fresh, 0, settings.stale_after_ms)
  if until_stale > TICK and until_stale < longest then
    deadlines.look_ahead(ctx, longest, limit)
    until_stale = time_to(ctx, keys.fresh, 0, settings.stale_after_ms)
  end
  local wait = math.min(
    longest,
    until_stale,
    time_to(ctx, keys.due, 0, 0),
    time_to(ctx, keys.stale, windows.of(ctx).resumed_at, settings.remove_after_ms),
    math.max(TICK, time_to(ctx, keys.kept_until, 0, 0))
  )
  return math.max(SHORTEST_WAIT, math.floor(wait))
end

-- Returns the ms until the next pass.
local function sweep(ctx, limit)
  local more = deadlines.reap(ctx, limit) or deadlines.review(ctx, limit)
  meta.commit(ctx)
  if not more and ctx.meta.drains and redis.call("ZCOUNT", keys.due, "-inf", ctx.now) == 0 then
    deadlines.forget_drains(ctx)
  end
  more = expiring.expire(ctx, limit * 3) or more
  more = ctx.meta.query_shapes and require("seats.lib.query_shapes").prune(ctx, limit * 10) or more
  if ctx.meta.command_stamp then
    require("rooms.lib.command_feed").prune(ctx)
  end
  -- A log that grew while its webhook was behind shrinks here too, since a quiet fleet would keep it for good.
  local wait = more and 0 or events.trim(ctx) and SHORTEST_WAIT or time_to_next_pass(ctx, limit)
  meta.set(ctx, "sweep_at", ctx.now + wait)
  meta.set(ctx, "alive_until", ctx.now + wait + windows.tolerance(ctx))
  meta.set(ctx, "resumed_at", windows.of(ctx).resumed_at)
  return wait
end

return operation.write(function(ctx, request)
  local wait, is_swept = meta.number(ctx, "sweep_at") - ctx.now, false
  if not ctx.exists then
    wait = LONGEST_WAIT
  elseif meta.number(ctx, "import_until") > ctx.now then
    -- It is only partly there (import_fleet.lua).
    wait = HOSTING_WAIT
  -- Redis's clock may have been set back.
  elseif request.forced or wait <= 0 or wait > LONGEST_WAIT then
    if request.excused then
      windows.excuse(ctx)
    end
    wait, is_swept = sweep(ctx, request.limit), true
  end
  return {
    wait_ms = wait,
    exists = ctx.exists,
    has_webhook = ctx.meta.webhook ~= nil,
    swept = is_swept,
    hosts = is_swept and ctx.meta.hosting ~= nil,
    is_old = is_swept and ctx.meta.upgrade ~= nil,
  }
end)
