-- Changes a fleet's settings.
--
-- KEYS   the fleet's keys (lib/keys.lua)
-- ARGV   operation (lib/kept.lua), actor, then names and values; "" is the default
-- Reply  as get_fleet.lua; "again" while earlier deadlines are still being applied; or invalid_request
-- Twice  the second run answers as the first, and writes no second audit entry
local args = require("lib.args")
local audit = require("lib.audit")
local deadlines = require("rooms.lib.deadlines")
local describe_fleet = require("admin.lib.describe_fleet")
local fleet = require("lib.fleet")
local kept = require("lib.fleet_kept")
local keys = require("lib.keys")
local meta = require("lib.meta")
local webhook = require("admin.lib.webhook")
local windows = require("rooms.lib.windows")

local operation, actor = args.take(2)
local settings = fleet.settings

-- Remembers the longest interval that a server may still be on (rooms/lib/windows.lua).
local function retime(interval)
  local earlier = fleet.number("old_interval_ms")
  local still_used = args.now < fleet.number("retimed_at") + 2 * earlier
  meta.set("old_interval_ms", math.max(interval, still_used and earlier or 0))
  meta.set("retimed_at", args.now)
end

-- What was due under the old settings has happened.
if deadlines.reap(100) then
  return { "again" }
end

local reply = kept.once(operation, function()
  local interval, names = settings.beat_interval_ms, {}
  local lifetime, drain, empty = settings.room_lifetime_ms, settings.drain_ms, settings.empty_timeout_ms
  while args.more() do
    local name, value = args.take(2)
    if name == "webhook" then
      webhook.save(value ~= "" and webhook.with_setting(value, operation) or nil, meta.set)
    else
      meta.set(name, value ~= "" and value or nil)
      settings[name] = value ~= "" and tonumber(value) or fleet.DEFAULTS[name]
    end
    names[#names + 1] = name
  end

  local beat, stale, remove = settings.beat_interval_ms, settings.stale_after_ms, settings.remove_after_ms
  if beat >= stale then
    return { "invalid_request", "beat_interval_ms (" .. beat .. ") must be less than stale_after_ms (" .. stale .. ")" }
  elseif stale > remove then
    return { "invalid_request", "stale_after_ms (" .. stale .. ") must not pass remove_after_ms (" .. remove .. ")" }
  end
  if beat < interval and not windows.is_idle() then
    retime(interval)
  end
  if not windows.is_idle() then
    meta.set("alive_until", math.min(fleet.number("alive_until"), args.now + windows.tolerance()))
  end
  if settings.room_lifetime_ms ~= lifetime then
    meta.set("lifetime_set_at", settings.room_lifetime_ms > 0 and args.now or nil)
  end
  if settings.room_lifetime_ms ~= lifetime or settings.drain_ms ~= drain or settings.empty_timeout_ms ~= empty then
    deadlines.start_review()
  end
  audit(keys.audit, actor, "fleet.update", "", "detail", table.concat(names, ", "))
  return describe_fleet()
end)
if reply[1] == "ok" then
  meta.commit()
end
return reply
