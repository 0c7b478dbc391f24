-- One bounded pass of the reaper over a fleet.
--
-- Request  limit, how many rooms each step may change
-- Reply    wait_ms until the next pass, 0 when more is due now; exists; empty, when the fleet has no room or
--          process; hosts, when it needs reconcile.lua; and is_old, when it needs upgrade_fleet.lua
-- Twice    the second run is the next pass
local deadlines = require("rooms.lib.deadlines")
local expiring = require("lib.expiring")
local keys = require("lib.keys")
local meta = require("lib.meta")
local operation = require("lib.operation")
local windows = require("rooms.lib.windows")

local SHORTEST_WAIT, LONGEST_WAIT, EMPTY_WAIT = 25, 1000, 10000

-- Returns the ms until the first of a sorted set is due.
local function time_to(ctx, key, earliest, window)
  local score = redis.call("ZRANGE", key, 0, 0, "WITHSCORES")[2]
  -- miniredis writes a round score in a form that its tonumber cannot read.
  return score and math.max(tonumber(score) or 0, earliest) + window - ctx.now or math.huge
end

local function time_to_next_pass(ctx)
  local settings = ctx.settings
  local wait = math.min(
    windows.is_idle(ctx) and EMPTY_WAIT or math.min(LONGEST_WAIT, windows.tolerance(ctx) / 2),
    time_to(ctx, keys.due, 0, 0),
    time_to(ctx, keys.fresh, 0, settings.stale_after_ms),
    time_to(ctx, keys.stale, windows.of(ctx).resumed_at, settings.remove_after_ms)
  )
  -- A timer that starts after this pass must not end long before the next.
  for _, name in ipairs({ "hold_ms", "room_lifetime_ms", "empty_timeout_ms" }) do
    wait = settings[name] > 0 and meta.total(ctx, "rooms") > 0 and math.min(wait, settings[name]) or wait
  end
  return math.max(SHORTEST_WAIT, math.floor(wait))
end

return operation.write(function(ctx, request)
  local reply = { wait_ms = EMPTY_WAIT, exists = ctx.exists, empty = true, hosts = false, is_old = false }
  if not ctx.exists then
    return reply
  elseif meta.number(ctx, "import_until") > ctx.now then
    -- It is only partly there (import_fleet.lua).
    reply.wait_ms, reply.empty = LONGEST_WAIT, false
    return reply
  end

  local more = deadlines.reap(ctx, request.limit) or deadlines.review(ctx, request.limit)
  meta.commit(ctx)
  if not more and ctx.meta.drains and redis.call("ZCOUNT", keys.due, "-inf", ctx.now) == 0 then
    deadlines.forget_drains(ctx)
  end
  more = expiring.expire(ctx, request.limit * 3) or more

  reply.wait_ms, reply.empty = more and 0 or time_to_next_pass(ctx), windows.is_idle(ctx)
  reply.hosts, reply.is_old = ctx.meta.hosting ~= nil, ctx.meta.upgrade ~= nil
  meta.set(ctx, "alive_until", math.floor(ctx.now + reply.wait_ms + windows.tolerance(ctx)))
  meta.set(ctx, "resumed_at", windows.of(ctx).resumed_at)
  return reply
end)
