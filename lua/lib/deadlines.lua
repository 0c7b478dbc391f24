-- Applies the deadlines that have passed. Every script opens rooms through here, so a reaper that
-- is late changes no answer.
local events = require("lib.events")
local keys = require("lib.keys")
local record = require("lib.record")
local rooms = require("lib.rooms")
local stamp = require("lib.stamp")
local windows = require("lib.windows")
local writes = require("lib.writes")

local deadlines = {}

-- Returns a room as it is now, or nothing when there is none.
function deadlines.open(name)
  local room = rooms.load(name)
  if not room then
    return nil
  end
  local since = windows.start(stamp.time(room.beat))
  if room.stale == "" and since <= windows.stale_cut then
    room.stale, room.digest = "1", stamp.NO_DIGEST
    rooms.watch(room, since)
    rooms.update(room)
    events.room("room.stale", room)
  end
  if room.stale ~= "" and since <= windows.remove_cut then
    rooms.remove(room, "silent")
    return nil
  end
  return room
end

local function oldest(key, cut, limit)
  return redis.call("ZRANGEBYSCORE", key, "-inf", cut, "LIMIT", 0, limit)
end

-- Opens rooms, and puts those that are left where they now belong in the sorted sets.
local function review(names)
  rooms.preload(names)
  for _, name in ipairs(names) do
    local room = deadlines.open(name)
    if room then
      rooms.watch(room, windows.start(stamp.time(room.beat)))
    end
  end
end

-- Marks up to limit rooms stale, and reports whether there may be more. A beat does not move its
-- room in the sorted set, so most rooms that come due here have beaten since, and are only moved.
function deadlines.reap_fresh(limit)
  local look = limit * 3
  local names, silent = oldest(keys.fresh, windows.stale_cut, look), {}
  for i, beat in ipairs((record.read_stamps(names, writes.read_many(keys.rooms, names)))) do
    local since = windows.start(stamp.time(beat))
    if since > windows.stale_cut then
      rooms.watch_again(names[i], since)
    elseif #silent < limit then
      silent[#silent + 1] = names[i]
    end
  end
  review(silent)
  return #names == look or #silent == limit
end

-- Removes up to limit stale rooms, and reports whether there may be more.
function deadlines.reap_stale(limit)
  local names = oldest(keys.stale, windows.remove_cut, limit)
  review(names)
  return #names == limit
end

return deadlines
