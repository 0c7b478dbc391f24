-- Reads a fleet's figures for /metrics, from totals and the heads of indexes. It opens no room.
--
-- KEYS   the fleet's keys (lib/keys.lua)
-- Reply  "ok", names and values in turn, and for a fleet that hosts: regions and their missing warm
--        processes in turn, and the two lists of hosting/lib/tally.lua; or not_found
-- Twice  it writes nothing
local args = require("lib.args")
local deployments = require("hosting.lib.deployments")
local fleet = require("lib.fleet")
local hosting = require("hosting.lib.hosting")
local keys = require("lib.keys")
local tally = require("hosting.lib.tally")
local webhook = require("admin.lib.webhook")
local windows = require("rooms.lib.windows")

if not fleet.exists then
  return { "not_found", "there is no such fleet" }
end

local now, settings = args.now, fleet.settings

-- Returns for how many ms the first of a sorted set has been due.
local function overdue(key, earliest, window)
  local score = redis.call("ZRANGE", key, 0, 0, "WITHSCORES")[2]
  -- miniredis writes a round score in a form that its tonumber cannot read.
  return score and tonumber(score) and now - math.max(tonumber(score), earliest) - window or 0
end

local figures = {}
local function add(name, value)
  table.insert(figures, name)
  table.insert(figures, value)
end

for _, name in ipairs({ "rooms", "suspended", "players", "held", "processes" }) do
  add(name, fleet.number(name))
end
add("stale", redis.call("ZCARD", keys.stale))
add(
  "reaper_lag_ms",
  math.max(
    0,
    overdue(keys.due, 0, 0),
    overdue(keys.fresh, 0, settings.stale_after_ms),
    overdue(keys.stale, windows.resumed_at, settings.remove_after_ms)
  )
)

local hook = webhook.load()
if hook then
  local waiting = redis.call("XRANGE", keys.events, "(" .. hook.cursor, "+", "COUNT", 1)[1]
  -- An event's second value is its time (lib/events.lua).
  add("webhook_lag_ms", waiting and math.max(0, now - tonumber(waiting[2][4])) or 0)
end

if not fleet.meta.hosting then
  return { "ok", figures }
end

local current, missing = deployments.get(fleet.meta.current), {}
for region, wanted in pairs(current and current.warm or {}) do
  table.insert(missing, region)
  table.insert(missing, math.max(0, wanted - hosting.count("warm " .. current.version .. " " .. region .. " 0 ")))
end
local mishaps, starts = tally.describe()
return { "ok", figures, missing, mishaps, starts }
