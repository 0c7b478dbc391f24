-- The index of rooms that a search may find.
--
-- Rooms that no search can tell apart share a bucket: they have the same version prefix, attributes, free seats
-- and region. A room is one member of free_rooms: its bucket's id, and its name. A bucket that has rooms is
-- in free_buckets, once for "any room" and once for each attribute:
--
--   version prefix, hash, free seats in five digits, region, a space, the bucket's id
--
-- In a room with teams, the free seats are those of its emptiest playing team.
-- Only the rooms of a deployment that is not current have a version prefix (rooms/lib/availability.lua).
-- An attribute hash is "*", or 11 characters that Go hashed from an attribute's key and meaning. So the buckets
-- with one attribute, one number of free seats and one region are one lexical range.
local availability = require("rooms.lib.availability")
local keys = require("lib.keys")
local writes = require("lib.writes")

local free_index = { ANY = "*", LEVEL_SIZE = 5, ID_SIZE = 16 }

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

-- Returns up to limit members of a bucket, after a room's name or "". "~" sorts after every name.
function free_index.members(id, after, limit)
  return redis.call("ZRANGEBYLEX", keys.free_rooms, "(" .. id .. after, "(" .. id .. "~", "LIMIT", "0", limit)
end

-- Writes the index, with the buckets that have gained their first room or lost their last.
function free_index.flush(ctx)
  writes.flush_sorted(ctx, keys.free_rooms)
  local members = ctx.sorted[keys.free_buckets]
  for _, bucket in pairs(ctx.buckets or {}) do
    local score = (not bucket.lost or free_index.members(bucket.id, "", "1")[1] ~= nil) and "0"
    if bucket.gained or not score then
      local tail = free_index.level(bucket.free) .. bucket.region .. " " .. bucket.id
      members[bucket.prefix .. free_index.ANY .. tail] = score
      for _, hash in ipairs(free_index.hashes(bucket.hashes)) do
        members[bucket.prefix .. hash .. tail] = score
      end
    end
  end
  ctx.buckets = nil
  writes.flush_sorted(ctx, keys.free_buckets)
end

local function write(ctx, room, score)
  if not ctx.buckets then
    ctx.buckets = {}
    writes.later(ctx, free_index.flush)
  end
  local prefix, hashes, free, region = room.was_prefix, room.was_hashes, room.was_free, room.was_region
  local traits = prefix .. hashes .. " " .. free .. " " .. region
  local bucket = ctx.buckets[traits]
  if not bucket then
    local id = sub(redis.sha1hex(traits), 1, free_index.ID_SIZE)
    bucket = { id = id, prefix = prefix, hashes = hashes, free = free, region = region, gained = false, lost = false }
    ctx.buckets[traits] = bucket
  end
  ctx.sorted[keys.free_rooms][bucket.id .. room.name], bucket[score and "gained" or "lost"] = score, true
end

-- Notes on a room how the index has it now.
function free_index.remember(room)
  room.was_free, room.was_region, room.was_hashes = availability.largest_party(room), room.region, room.hashes
  room.was_prefix = availability.prefix_of(room)
end

function free_index.remove(ctx, room)
  if room.was_free then
    write(ctx, room, false)
    room.was_free = false
  end
end

function free_index.update(ctx, room)
  local free = availability.largest_party(room)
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
