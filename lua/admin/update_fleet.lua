-- Changes a fleet's settings.
--
-- Request  changes, in order. Each has a name, and a value unless it goes back to the default
-- Reply    the fleet (admin/lib/fleet_view.lua); "again" while earlier deadlines are still being applied; or
--          invalid_request
-- Twice    the second run answers as the first, and writes no second audit entry
local audit = require("lib.audit")
local deadlines = require("rooms.lib.deadlines")
local fleet_view = require("admin.lib.fleet_view")
local meta = require("lib.meta")
local operation = require("lib.operation")
local settings = require("lib.settings")
local webhook = require("admin.lib.webhook")
local windows = require("rooms.lib.windows")

-- Remembers the longest interval that a server may still be on (rooms/lib/windows.lua).
local function retime(ctx, interval)
  local earlier = meta.number(ctx, "old_interval_ms")
  local still_used = ctx.now < meta.number(ctx, "retimed_at") + 2 * earlier
  meta.set(ctx, "old_interval_ms", math.max(interval, still_used and earlier or 0))
  meta.set(ctx, "retimed_at", ctx.now)
end

local function refusal_of(new)
  local beat, stale, remove = new.beat_interval_ms, new.stale_after_ms, new.remove_after_ms
  if beat >= stale then
    return { "invalid_request", "beat_interval_ms (" .. beat .. ") must be less than stale_after_ms (" .. stale .. ")" }
  elseif stale > remove then
    return { "invalid_request", "stale_after_ms (" .. stale .. ") must not pass remove_after_ms (" .. remove .. ")" }
  end
  return nil
end

-- Brings what follows from the settings in line with them.
local function follow(ctx, old, new)
  if not windows.is_idle(ctx) then
    if new.beat_interval_ms < old.beat_interval_ms then
      retime(ctx, old.beat_interval_ms)
    end
    meta.set(ctx, "alive_until", math.min(meta.number(ctx, "alive_until"), ctx.now + windows.tolerance(ctx)))
  end
  local new_lifetime = new.room_lifetime_ms ~= old.room_lifetime_ms
  if new_lifetime then
    meta.set(ctx, "lifetime_set_at", new.room_lifetime_ms > 0 and ctx.now or nil)
  end
  if new_lifetime or new.drain_ms ~= old.drain_ms or new.empty_timeout_ms ~= old.empty_timeout_ms then
    deadlines.start_review(ctx)
  end
end

-- Returns a setting for the audit log. A webhook's path may be a secret.
local function shown(ctx, name)
  local hook = name == "webhook" and webhook.load(ctx)
  if hook then
    return (string.gsub(string.match(hook.url, "^[^/]*//[^/?#]*") or "", "//.*@", "//"))
  end
  return ctx.settings[name] or ctx.meta[name]
end

return operation.once(function(ctx, request)
  -- What was due under the old settings has happened.
  if deadlines.reap(ctx, 100) then
    return { "again" }
  end
  local old, new, before, words = ctx.settings, settings.read(ctx.meta), {}, {}
  for i, change in ipairs(request.changes) do
    before[i] = shown(ctx, change.name)
    new[change.name] = settings.DEFAULTS[change.name] and (change.value or settings.DEFAULTS[change.name])
  end
  if refusal_of(new) then
    return refusal_of(new)
  end
  for _, change in ipairs(request.changes) do
    if change.name == "webhook" then
      webhook.save(ctx, change.value and webhook.with_setting(ctx, change.value, ctx.operation))
    else
      meta.set(ctx, change.name, change.value)
    end
  end
  ctx.settings = new
  follow(ctx, old, new)
  for i, change in ipairs(request.changes) do
    audit.note(words, change.name, before[i], shown(ctx, change.name))
  end
  audit.add(ctx, "fleet.update", "", "detail", table.concat(words, ", "))
  return fleet_view.describe(ctx)
end)
