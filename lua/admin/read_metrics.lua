-- Reads a fleet's figures for /metrics, from totals and the heads of indexes. It opens no room.
--
-- Reply    the figures that internal/server/metrics/reader.go names; or not_found
-- Twice    it writes nothing
local deployments = require("hosting.lib.deployments")
local hosting = require("hosting.lib.hosting")
local keys = require("lib.keys")
local meta = require("lib.meta")
local operation = require("lib.operation")
local process_counts = require("hosting.lib.process_counts")
local webhook = require("admin.lib.webhook")
local windows = require("rooms.lib.windows")

-- Returns for how many ms the first of a sorted set has been due.
local function overdue(ctx, key, earliest, window)
  local score = redis.call("ZRANGE", key, 0, 0, "WITHSCORES")[2]
  -- miniredis writes a round score in a form that its tonumber cannot read.
  return score and tonumber(score) and ctx.now - math.max(tonumber(score), earliest) - window or 0
end

local function webhook_lag(ctx, hook)
  local waiting = redis.call("XRANGE", keys.events, "(" .. hook.cursor, "+", "COUNT", 1)[1]
  -- An event's second value is its time (lib/events.lua).
  return waiting and math.max(0, ctx.now - tonumber(waiting[2][4])) or 0
end

local function hosting_figures(ctx)
  local current, missing, unplaced = deployments.get(ctx, ctx.meta.current), {}, {}
  for region, wanted in pairs(deployments.wanted_warm(ctx, current)) do
    missing[region] = math.max(0, wanted - hosting.count(ctx, "warm " .. current.version .. " " .. region .. " 0 "))
    local backoff = missing[region] > 0 and current.backoff and current.backoff[region]
    unplaced[region] = backoff and backoff.unplaced and 1 or nil
  end
  local mishaps, starts = process_counts.describe(ctx)
  return {
    processes = meta.number(ctx, "processes"),
    missing_warm = missing,
    unplaced_warm = unplaced,
    mishaps = mishaps,
    starts = starts,
  }
end

return operation.read(function(ctx)
  if not ctx.exists then
    return { "not_found", "there is no such fleet" }
  end
  local hook = webhook.load(ctx)
  return {
    rooms = meta.number(ctx, "rooms"),
    stale = redis.call("ZCARD", keys.stale),
    suspended = meta.number(ctx, "suspended"),
    players = meta.number(ctx, "players"),
    held = meta.number(ctx, "held"),
    reaper_lag_ms = math.max(
      0,
      overdue(ctx, keys.due, 0, 0),
      overdue(ctx, keys.fresh, 0, ctx.settings.stale_after_ms),
      overdue(ctx, keys.stale, windows.of(ctx).resumed_at, ctx.settings.remove_after_ms)
    ),
    webhook_lag_ms = hook and webhook_lag(ctx, hook),
    hosting = ctx.meta.hosting and hosting_figures(ctx),
  }
end)
