-- Keeps each room's last beat, on a roll or alone (rooms/lib/roll.lua), and the two sorted sets in which rolls
-- and lone rooms wait for the reaper.
local keys = require("lib.keys")
local roll = require("rooms.lib.roll")
local stamp = require("rooms.lib.stamp")
local windows = require("rooms.lib.windows")

local clocks = {}

local NONE = roll.NONE

local function since(ctx, stored)
  return windows.start(ctx, stamp.time(stored))
end

-- Gives a room that was just read its beat, from what was read under its field.
function clocks.attach(ctx, room, stored)
  local id = room.roll
  if id == NONE then
    room.beat, room.waits_in = stored, room.stale == "" and keys.fresh or keys.stale
  else
    ctx.groups[id] = ctx.groups[id] or stored
    room.beat = roll.stamp(ctx.groups[id])
  end
end

function clocks.get_roll(ctx, id)
  if ctx.groups[id] == nil then
    ctx.groups[id] = redis.call("HGET", keys.beats, id)
  end
  return ctx.groups[id]
end

-- Replaces a roll that was read.
function clocks.set_roll(ctx, id, stored)
  if ctx.groups_before[id] == nil then
    ctx.groups_before[id] = ctx.groups[id]
  end
  ctx.groups[id] = stored
end

-- Takes a room off its roll, with the stamp that this has now.
function clocks.detach(ctx, room)
  local stored = ctx.groups[room.roll]
  clocks.set_roll(ctx, room.roll, roll.without(stored, room.name))
  room.roll, room.beat = NONE, roll.stamp(stored)
end

-- Writes the stamp of a room that is alone, or removes it when the room no longer is. A beat does not
-- move a room in its sorted set, unless it is to be scored again.
function clocks.save(ctx, room, is_gone, score_again)
  local was, set = room.waits_in, not is_gone and room.roll == NONE and (room.stale == "" and keys.fresh or keys.stale)
  if was or set then
    local field = roll.field(room.name, NONE)
    ctx.hashes[keys.beats][field], room.waits_in = set and room.beat, set
    if was and was ~= set then
      ctx.sorted[was][field] = false
    end
    if set and (was ~= set or score_again) then
      ctx.sorted[set][field] = since(ctx, room.beat)
    end
  end
end

-- Moves a fresh roll or room along in its sorted set without loading it, and reports whether it is fresh.
function clocks.score_if_fresh(ctx, field, stored)
  local start = since(ctx, stored)
  if start > windows.of(ctx).stale_cut then
    ctx.sorted[keys.fresh][field] = start
    return true
  end
  return false
end

-- Turns the changes to rolls into writes.
function clocks.prepare(ctx)
  for id, was in pairs(ctx.groups_before) do
    local stored = ctx.groups[id]
    ctx.hashes[keys.beats][id], ctx.groups_before[id] = stored, nil
    if not (was and stored) then
      ctx.sorted[keys.fresh][id] = stored and since(ctx, stored)
    end
  end
end

function clocks.unload(ctx)
  ctx.groups = {}
end

return clocks
