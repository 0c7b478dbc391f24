-- Applies the deadlines that have passed. Every script opens rooms through here, so a reaper that
-- is late changes no answer.
local beat_group = require("rooms.lib.beat_group")
local clocks = require("rooms.lib.clocks")
local drains = require("rooms.lib.drains")
local events = require("lib.events")
local instances = require("rooms.lib.instances")
local keys = require("lib.keys")
local last_seen = require("rooms.lib.last_seen")
local memory = require("lib.memory")
local meta = require("lib.meta")
local rooms = require("rooms.lib.rooms")
local timers = require("rooms.lib.timers")
local windows = require("rooms.lib.windows")
local writes = require("lib.writes")

local deadlines = {}

-- Returns a room as it is now, or nothing when there is none.
function deadlines.open(ctx, name)
  local room = rooms.load(ctx, name)
  if not room then
    return nil
  end
  if room.opened then
    return room
  end
  room.opened = true
  if room.instance == "" then
    -- It waits for a process, so nobody could beat for it.
    rooms.touch(ctx, room)
  end
  local since = windows.start(ctx, last_seen.time(room.beat))
  -- A hosted room goes with its process, or as hosting/lib/hangs.lua says.
  local gone = since <= ctx.windows.remove_cut and not (room.state and room.state.hosted)
  -- A timer that was set for after the room's removal never fired.
  local at = gone and windows.removed_at(ctx, since) or ctx.now
  if room.stale == "" and since <= ctx.windows.stale_cut then
    rooms.leave_group(ctx, room)
    room.stale = "1"
    events.room(ctx, "room.stale", room)
    rooms.update(ctx, room, at)
  elseif room.due ~= "" and tonumber(room.due) <= at or ctx.meta.review then
    rooms.update(ctx, room, at)
  end
  if gone or timers.closes_unseen(room) then
    rooms.remove(ctx, room, "silent", nil, at)
    return nil
  end
  return room
end

local function oldest(key, cut, limit)
  return redis.call("ZRANGEBYSCORE", key, "-inf", cut, "LIMIT", 0, limit)
end

-- Opens rooms, and puts those that are left where they now belong in the sorted sets.
local function rewatch(ctx, names)
  rooms.preload(ctx, names)
  for _, name in ipairs(names) do
    local room = deadlines.open(ctx, name)
    if room then
      clocks.save(ctx, room, false, true)
    end
  end
end

-- Marks about limit rooms stale, and reports whether there may be more. A beat does not move its
-- group in the sorted set, so most that come due here have beaten since, and are only moved.
local function reap_fresh(ctx, limit)
  local look = limit * 3
  local fields, silent = oldest(keys.fresh, windows.of(ctx).stale_cut, look), {}
  limit = meta.share(ctx, limit)
  for i, stored in ipairs(writes.read_many(keys.beats, fields)) do
    if not clocks.score_if_fresh(ctx, fields[i], stored) and #silent < limit then
      beat_group.add_names(silent, fields[i], stored)
    end
  end
  rewatch(ctx, silent)
  return #fields == look or #silent >= limit
end

-- Moves up to limit groups along that would come due within a time, so that they need no pass of their own.
function deadlines.look_ahead(ctx, time, limit)
  local fields = oldest(keys.fresh, windows.of(ctx).stale_cut + time, limit)
  for i, stored in ipairs(writes.read_many(keys.beats, fields)) do
    clocks.score_if_fresh(ctx, fields[i], stored)
  end
  meta.commit(ctx)
end

-- Removes up to limit stale rooms, and reports whether there may be more.
local function reap_stale(ctx, limit)
  limit = meta.share(ctx, limit)
  local names = {}
  for _, field in ipairs(oldest(keys.stale, windows.of(ctx).remove_cut, limit)) do
    beat_group.add_names(names, field)
  end
  rewatch(ctx, names)
  return #names == limit
end

-- Applies the holds and timers that are due in up to limit rooms, and reports whether there may be more.
function deadlines.catch_up(ctx, limit)
  limit = meta.share(ctx, limit)
  local names = oldest(keys.due, ctx.now, limit)
  if #names > 0 then
    rooms.preload(ctx, names)
    for _, name in ipairs(names) do
      deadlines.open(ctx, name)
    end
    meta.commit(ctx)
  end
  return #names == limit
end

-- Applies every kind of deadline to up to limit rooms each, commits, and reports whether more may be due.
function deadlines.reap(ctx, limit)
  local more = reap_stale(ctx, limit)
  meta.commit(ctx)
  more = reap_fresh(ctx, limit) or more
  meta.commit(ctx)
  return deadlines.catch_up(ctx, limit) or more
end

-- Refuses a new room when the fleet is at max_rooms, not counting rooms that only wait for the reaper.
function deadlines.refusal_of_new_room(ctx)
  local limit = ctx.settings.max_rooms
  local function is_full()
    return limit > 0 and meta.total(ctx, "rooms") + meta.total(ctx, "suspended") >= limit
  end
  if is_full() and not ctx.has_reaped then
    ctx.has_reaped = true
    meta.commit(ctx)
    deadlines.reap(ctx, 50)
  end
  return is_full() and { "too_many_rooms", "the fleet has reached its max_rooms of " .. limit } or memory.refusal(ctx)
end

-- Has every room judged again, or those of one instance, because the fleet's timers, drains or version
-- have changed. Until that is through, each room is judged as it is opened.
function deadlines.start_review(ctx, instance)
  local is_narrow = not meta.is_upgrading(ctx) and (not ctx.meta.review or ctx.meta.review_instance == instance)
  meta.set(ctx, "review", meta.total(ctx, "rooms") > 0 and "0" or nil)
  meta.set(ctx, "review_instance", ctx.meta.review and is_narrow and instance or nil)
end

-- Reviews about limit rooms, and reports whether there are more.
function deadlines.review(ctx, limit)
  local cursor, instance = ctx.meta.review, ctx.meta.review_instance
  local names, stored, beats
  if not cursor then
    return false
  elseif instance then
    cursor, names = instances.scan(ctx, instance, cursor, meta.share(ctx, limit))
    rooms.preload(ctx, names)
  else
    cursor, names, stored, beats = rooms.scan(ctx, cursor, limit)
  end
  for i, name in ipairs(names) do
    if stored then
      rooms.offer(ctx, name, stored[i], beats[i])
    end
    deadlines.open(ctx, name)
  end
  meta.set(ctx, "review", cursor ~= "0" and cursor or nil)
  meta.set(ctx, "review_instance", cursor ~= "0" and instance or nil)
  return cursor ~= "0"
end

-- Forgets the drains whose deadline has passed. Their rooms must be closing already.
function deadlines.forget_drains(ctx)
  for filter, deadline in pairs(drains.all(ctx)) do
    if drains.has_lapsed(ctx, deadline) then
      drains.set(ctx, filter, false)
      meta.set(ctx, "drains", meta.number(ctx, "drains") > 1 and meta.number(ctx, "drains") - 1 or nil)
    end
  end
end

return deadlines
