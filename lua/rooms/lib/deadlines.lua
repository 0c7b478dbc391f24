-- Applies the deadlines that have passed. Every script opens rooms through here, so a reaper that
-- is late changes no answer.
local args = require("lib.args")
local clocks = require("rooms.lib.clocks")
local drains = require("rooms.lib.drains")
local events = require("lib.events")
local fleet = require("lib.fleet")
local keys = require("lib.keys")
local memory = require("lib.memory")
local meta = require("lib.meta")
local roll = require("rooms.lib.roll")
local rooms = require("rooms.lib.rooms")
local stamp = require("rooms.lib.stamp")
local timers = require("rooms.lib.timers")
local windows = require("rooms.lib.windows")
local writes = require("lib.writes")

local deadlines = {}

-- Returns a room as it is now, or nothing when there is none.
function deadlines.open(name)
  local room = rooms.load(name)
  if not room then
    return nil
  end
  if room.opened then
    return room
  end
  room.opened = true
  if room.instance == "" then
    -- It waits for a process, so nobody could beat for it.
    rooms.touch(room)
  end
  local since = windows.start(stamp.time(room.beat))
  local gone = since <= windows.remove_cut
  -- A timer that was set for after the room's removal never fired.
  local at = gone and windows.removed_at(since) or args.now
  if room.stale == "" and since <= windows.stale_cut then
    rooms.step_off(room)
    room.stale = "1"
    events.room("room.stale", room)
    rooms.update(room, at)
  elseif room.due ~= "" and tonumber(room.due) <= at or fleet.meta.review then
    rooms.update(room, at)
  end
  if gone or timers.closes_unseen(room) then
    rooms.remove(room, "silent", nil, at)
    return nil
  end
  return room
end

local function oldest(key, cut, limit)
  return redis.call("ZRANGEBYSCORE", key, "-inf", cut, "LIMIT", 0, limit)
end

-- Opens rooms, and puts those that are left where they now belong in the sorted sets.
local function rewatch(names)
  rooms.preload(names)
  for _, name in ipairs(names) do
    local room = deadlines.open(name)
    if room then
      clocks.save(room, false, true)
    end
  end
end

-- Marks about limit rooms stale, and reports whether there may be more. A beat does not move its
-- roll in the sorted set, so most that come due here have beaten since, and are only moved.
local function reap_fresh(limit)
  local look = limit * 3
  local fields, silent = oldest(keys.fresh, windows.stale_cut, look), {}
  limit = meta.share(limit)
  for i, stored in ipairs(writes.read_many(keys.beats, fields)) do
    if not clocks.score_if_fresh(fields[i], stored) and #silent < limit then
      roll.add_names(silent, fields[i], stored)
    end
  end
  rewatch(silent)
  return #fields == look or #silent >= limit
end

-- Removes up to limit stale rooms, and reports whether there may be more.
local function reap_stale(limit)
  limit = meta.share(limit)
  local names = {}
  for _, field in ipairs(oldest(keys.stale, windows.remove_cut, limit)) do
    roll.add_names(names, field)
  end
  rewatch(names)
  return #names == limit
end

-- Applies the holds and timers that are due in up to limit rooms, and reports whether there may be more.
function deadlines.catch_up(limit)
  limit = meta.share(limit)
  local names = oldest(keys.due, args.now, limit)
  if #names > 0 then
    rooms.preload(names)
    for _, name in ipairs(names) do
      deadlines.open(name)
    end
    rooms.commit()
  end
  return #names == limit
end

-- Applies every kind of deadline to up to limit rooms each, commits, and reports whether more may be due.
function deadlines.reap(limit)
  local more = reap_stale(limit)
  rooms.commit()
  more = reap_fresh(limit) or more
  rooms.commit()
  return deadlines.catch_up(limit) or more
end

local reaped = false

-- Refuses a new room when the fleet is at max_rooms, not counting rooms that only wait for the reaper.
function deadlines.refusal_of_new_room()
  local limit = fleet.settings.max_rooms
  local function is_full()
    return limit > 0 and meta.total("rooms") + meta.total("suspended") >= limit
  end
  if is_full() and not reaped then
    reaped = true
    rooms.commit()
    deadlines.reap(50)
  end
  return is_full() and { "too_many_rooms", "the fleet has reached its max_rooms of " .. limit } or memory.refusal()
end

-- Has every room judged again, because the fleet's timers, drains or version have changed. Until that is
-- through, each room is judged as it is opened.
function deadlines.start_review()
  meta.set("review", meta.total("rooms") > 0 and "0" or nil)
end

-- Reviews about limit rooms, and reports whether there are more.
function deadlines.review(limit)
  if not fleet.meta.review then
    return false
  end
  local cursor, names, stored, beats = rooms.scan(fleet.meta.review, limit)
  for i, name in ipairs(names) do
    rooms.offer(name, stored[i], beats[i])
    deadlines.open(name)
  end
  meta.set("review", cursor ~= "0" and cursor or nil)
  return cursor ~= "0"
end

-- Forgets the drains whose deadline has passed. Their rooms must be closing already.
function deadlines.forget_drains()
  for filter, deadline in pairs(drains.all()) do
    if drains.has_lapsed(deadline) then
      drains.set(filter, false)
      meta.set("drains", fleet.number("drains") > 1 and fleet.number("drains") - 1 or nil)
    end
  end
end

return deadlines
