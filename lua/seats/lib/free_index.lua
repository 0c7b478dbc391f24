-- The index of rooms that a search may find.
--
-- A room has one member for "any room" and one for each attribute:
--
--   shelf, term, free seats in five digits, region, a space, the room's name
--
-- Only the rooms of a deployment that is not current have a shelf (rooms/lib/placement.lua).
-- A term is "*", or 11 characters that Go hashed from an attribute's key and meaning. So the rooms
-- with one attribute, one number of free seats and one region are one lexical range.
local keys = require("lib.keys")
local placement = require("rooms.lib.placement")

local free_index = { ANY = "*", LEVEL_SIZE = 5 }

local TERM_SIZE = 11
local sub = string.sub

function free_index.terms(joined)
  local terms = {}
  for from = 1, #joined, TERM_SIZE do
    terms[#terms + 1] = sub(joined, from, from + TERM_SIZE - 1)
  end
  return terms
end

-- Reports whether a room has every attribute of some terms.
function free_index.has_terms(room, joined)
  for _, term in ipairs(free_index.terms(joined)) do
    if not string.find(room.terms, term, 1, true) then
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
  local members, shelf, terms = ctx.sorted[keys.free], room.was_shelf, room.was_terms
  local tail = free_index.level(room.was_free) .. room.was_region .. " " .. room.name
  members[shelf .. free_index.ANY .. tail] = score
  for from = 1, #terms, TERM_SIZE do
    members[shelf .. sub(terms, from, from + TERM_SIZE - 1) .. tail] = score
  end
end

-- Notes on a room how the index has it now.
function free_index.remember(room)
  room.was_free, room.was_region, room.was_terms = placement.is_offered(room) and room.free, room.region, room.terms
  room.was_shelf = placement.shelf_of(room)
end

function free_index.remove(ctx, room)
  if room.was_free then
    write(ctx, room, false)
    room.was_free = false
  end
end

function free_index.update(ctx, room)
  local free = placement.is_offered(room) and room.free
  if
    free ~= room.was_free
    or room.region ~= room.was_region
    or room.terms ~= room.was_terms
    or room.marks and placement.shelf_of(room) ~= room.was_shelf
  then
    free_index.remove(ctx, room)
    free_index.remember(room)
    if free then
      write(ctx, room, "0")
    end
  end
end

return free_index
