-- Keeps each room's last beat, in a group or alone (rooms/lib/beat_group.lua), and the two sorted sets in which groups
-- and lone rooms wait for the reaper.
local beat_group = require("rooms.lib.beat_group")
local keys = require("lib.keys")
local last_seen = require("rooms.lib.last_seen")
local windows = require("rooms.lib.windows")

local clocks = {}

local NONE = beat_group.NONE
-- The reaper removes no hosted room for its silence.
local NEVER = 9999999999999

local function since(ctx, stored)
  return windows.start(ctx, last_seen.time(stored))
end

-- Gives a room that was just read its beat. stored is what lies under its field, if that was read too.
function clocks.attach(ctx, room, stored)
  local id = room.group
  stored = id ~= NONE and ctx.groups[id] or stored or redis.call("HGET", keys.beats, beat_group.field(room.name, id))
  if id == NONE then
    room.beat, room.waits_in = stored, room.stale == "" and keys.fresh or keys.stale
  else
    ctx.groups[id], room.beat = stored, beat_group.last_seen(stored)
  end
end

-- Takes a room out of its group, with the last-seen value that this has now.
function clocks.detach(ctx, room)
  local stored = ctx.groups[room.group]
  beat_group.set(ctx, room.group, beat_group.without(stored, room.name))
  room.group, room.beat = NONE, beat_group.last_seen(stored)
end

-- Writes the last-seen value of a room that is alone, or removes it when the room no longer is. A beat does not
-- move a room in its sorted set, unless it is to be scored again.
function clocks.save(ctx, room, is_gone, score_again)
  local was, set = room.waits_in, not is_gone and room.group == NONE and (room.stale == "" and keys.fresh or keys.stale)
  if was or set then
    local field = beat_group.field(room.name, NONE)
    ctx.hashes[keys.beats][field], room.waits_in = set and room.beat, set
    if was and was ~= set then
      ctx.sorted[was][field] = false
    end
    if set and (was ~= set or score_again) then
      ctx.sorted[set][field] = set == keys.stale and room.state and room.state.hosted and NEVER or since(ctx, room.beat)
    end
  end
end

-- Moves a fresh group or room along in its sorted set without loading it, and reports whether it is fresh.
function clocks.score_if_fresh(ctx, field, stored)
  local start = since(ctx, stored)
  if start > windows.of(ctx).stale_cut then
    ctx.sorted[keys.fresh][field] = start
    return true
  end
  return false
end

return clocks
