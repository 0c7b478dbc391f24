-- Keeps each room's last beat, on a roll or alone (rooms/lib/roll.lua), and the two sorted sets in which rolls
-- and lone rooms wait for the reaper.
local keys = require("lib.keys")
local roll = require("rooms.lib.roll")
local stamp = require("rooms.lib.stamp")
local windows = require("rooms.lib.windows")
local writes = require("lib.writes")

local clocks = {}

local NONE = roll.NONE
local beats, fresh, stale = writes.hash(keys.beats), writes.sorted(keys.fresh), writes.sorted(keys.stale)

-- The rolls as the script has left them, false for none; and what those that changed were before.
local rolls, before = {}, {}

local function since(stored)
  return windows.start(stamp.time(stored))
end

-- Gives a room that was just read its beat, from what was read under its field.
function clocks.attach(room, stored)
  local id = room.roll
  if id == NONE then
    room.beat, room.waits_in = stored, room.stale == "" and fresh or stale
  else
    rolls[id] = rolls[id] or stored
    room.beat = roll.stamp(rolls[id])
  end
end

function clocks.get_roll(id)
  if rolls[id] == nil then
    rolls[id] = redis.call("HGET", keys.beats, id)
  end
  return rolls[id]
end

-- Replaces a roll that was read.
function clocks.set_roll(id, stored)
  if before[id] == nil then
    before[id] = rolls[id]
  end
  rolls[id] = stored
end

-- Takes a room off its roll, with the stamp that this has now.
function clocks.detach(room)
  local stored = rolls[room.roll]
  clocks.set_roll(room.roll, roll.without(stored, room.name))
  room.roll, room.beat = NONE, roll.stamp(stored)
end

-- Writes the stamp of a room that is alone, or removes it when the room no longer is. A beat does not
-- move a room in its sorted set, unless it is to be scored again.
function clocks.save(room, is_gone, score_again)
  local was, set = room.waits_in, not is_gone and room.roll == NONE and (room.stale == "" and fresh or stale)
  if was or set then
    local field = roll.field(room.name, NONE)
    beats[field], room.waits_in = set and room.beat, set
    if was and was ~= set then
      was[field] = false
    end
    if set and (was ~= set or score_again) then
      set[field] = since(room.beat)
    end
  end
end

-- Moves a fresh roll or room along in its sorted set without loading it, and reports whether it is fresh.
function clocks.score_if_fresh(field, stored)
  local start = since(stored)
  if start > windows.stale_cut then
    fresh[field] = start
    return true
  end
  return false
end

-- Turns the changes to rolls into writes.
function clocks.prepare()
  for id, was in pairs(before) do
    local stored = rolls[id]
    beats[id], before[id] = stored, nil
    if not (was and stored) then
      fresh[id] = stored and since(stored)
    end
  end
end

function clocks.unload()
  rolls = {}
end

return clocks
