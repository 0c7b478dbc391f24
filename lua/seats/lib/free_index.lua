-- The index of rooms that a search may find.
--
-- A room has one member for "any room" and one for each attribute:
--
--   version prefix, hash, free seats in five digits, region, a space, the room's name
--
-- Only the rooms of a deployment that is not current have a version prefix (rooms/lib/availability.lua).
-- An attribute hash is "*", or 11 characters that Go hashed from an attribute's key and meaning. So the rooms
-- with one attribute, one number of free seats and one region are one lexical range.
local availability = require("rooms.lib.availability")
local keys = require("lib.keys")

local free_index = { ANY = "*", LEVEL_SIZE = 5 }

local HASH_SIZE = 11
local sub = string.sub

function free_index.hashes(joined)
  local hashes = {}
  for from = 1, #joined, HASH_SIZE do
    hashes[#hashes + 1] = sub(joined, from, from + HASH_SIZE - 1)
  end
  return hashes
end

-- Reports whether a room has every one of some attribute hashes.
function free_index.has_hashes(room, joined)
  for _, hash in ipairs(free_index.hashes(joined)) do
    if not string.find(room.hashes, hash, 1, true) then
      return false
    end
  end
  return true
end

-- Returns a number of free seats as it stands in a member.
function free_index.level(free)
  return sub("0000" .. free, -free_index.LEVEL_SIZE)
end

local function write(ctx, room, score)
  local members, prefix, hashes = ctx.sorted[keys.free], room.was_prefix, room.was_hashes
  local tail = free_index.level(room.was_free) .. room.was_region .. " " .. room.name
  members[prefix .. free_index.ANY .. tail] = score
  for from = 1, #hashes, HASH_SIZE do
    members[prefix .. sub(hashes, from, from + HASH_SIZE - 1) .. tail] = score
  end
end

-- Notes on a room how the index has it now.
function free_index.remember(room)
  room.was_free, room.was_region, room.was_hashes =
    availability.is_offered(room) and room.free, room.region, room.hashes
  room.was_prefix = availability.prefix_of(room)
end

function free_index.remove(ctx, room)
  if room.was_free then
    write(ctx, room, false)
    room.was_free = false
  end
end

function free_index.update(ctx, room)
  local free = availability.is_offered(room) and room.free
  if
    free ~= room.was_free
    or room.region ~= room.was_region
    or room.hashes ~= room.was_hashes
    or room.state and availability.prefix_of(room) ~= room.was_prefix
  then
    free_index.remove(ctx, room)
    free_index.remember(room)
    if free then
      write(ctx, room, "0")
    end
  end
end

return free_index
