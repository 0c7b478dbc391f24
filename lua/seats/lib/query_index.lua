-- The index for searches with conditions, a team or any version. Each shape of query that a fleet is asked has a part
-- of it (seats/lib/query_shapes.lua), so a fleet that is asked none has none.
--
-- A room stands once in a shape's part, or with by_team once for each team that has a free seat:
--
--   head   the shape's id, and a digest of all that a query of this shape asks to be equal
--   level  the free seats, in five digits. Where the range has a middle it stops at TOP_LEVEL, since each level is
--          searched
--   value  the attribute that the range is about, in digits that sort as numbers do; or nothing
--   the free seats again, and the room's name
--
-- room.indexed has the traits under which a room stands there, or is false.
local availability = require("rooms.lib.availability")
local conditions = require("seats.lib.conditions")
local details = require("hosting.lib.details")
local free_index = require("seats.lib.free_index")
local keys = require("lib.keys")
local text = require("lib.text")

local query_index = { HEAD_SIZE = 14, VALUE_SIZE = 20, TOP_LEVEL = 16 }

local FIELD, EXPONENT_BIAS, ZERO = text.FIELD, 500, "10000000000000000000"
local sub = string.sub

local function flipped(digits)
  return (string.gsub(digits, "%d", function(digit)
    return string.char(105 - string.byte(digit))
  end))
end

-- Returns a number as a sign, an exponent and 16 digits.
function query_index.value_of(number)
  if number == 0 then
    return ZERO
  end
  local first, rest, exponent = string.match(string.format("%.15e", math.abs(number)), "^(%d)%.(%d+)e%+?(.*)$")
  local digits = text.digits[text.numbers[exponent] + EXPONENT_BIAS] .. first .. rest
  return number > 0 and "1" .. digits or "0" .. flipped(digits)
end

function query_index.number_of(value)
  local is_negative = sub(value, 1, 1) == "0"
  local digits = is_negative and flipped(sub(value, 2)) or sub(value, 2)
  local exponent = text.digits[text.numbers[sub(digits, 1, 3)] - EXPONENT_BIAS]
  return tonumber((is_negative and "-" or "") .. sub(digits, 4, 4) .. "." .. sub(digits, 5) .. "e" .. exponent)
end

-- Returns text that is the same for all spellings of an attribute's value, and may be for a few other values too.
local function loosely(value)
  local number = conditions.number(value)
  return number and string.format(number % 1 == 0 and "%.0f" or "%.5e", number + 0) or string.lower(value)
end

-- Returns what the heads of some rooms or of a query have in common. values are those of the shape's keys.
function query_index.common(shape, prefix, region, values)
  local common = (shape.any_version and "" or prefix) .. FIELD .. (shape.by_region and region or "") .. FIELD
  for _, value in ipairs(values) do
    common = common .. loosely(value) .. FIELD
  end
  return common
end

function query_index.head(shape, common, team)
  return shape.id .. sub(redis.sha1hex(common .. team), 1, query_index.HEAD_SIZE - #shape.id)
end

function query_index.level(shape, free)
  return free_index.level(text.digits[shape.has_middle and math.min(free, query_index.TOP_LEVEL) or free])
end

-- Returns the shapes, of which a script may change the list.
function query_index.shapes(ctx)
  ctx.shapes = ctx.shapes or cjson.decode(ctx.meta.query_shapes or "[]")
  return ctx.shapes
end

-- Notes on a room how the index has it now.
function query_index.remember(room)
  local offers = availability.offers(room)
  room.indexed = offers ~= ""
    and {
      offers = offers,
      details = room.details,
      hashes = room.hashes,
      region = room.region,
      prefix = availability.prefix_of(room),
      -- For each shape: what its heads have in common, and its value. Or false.
      parts = {},
    }
end

local function parts_of(shape, traits)
  local attributes, values = (shape.keys or shape.range) and details.by_key(traits), {}
  for i, key in ipairs(shape.keys or {}) do
    if not attributes[key] then
      return false
    end
    values[i] = attributes[key]
  end
  local number = shape.range and conditions.number(attributes[shape.range])
  return (number or not shape.range)
      and {
        query_index.common(shape, traits.prefix, traits.region, values),
        number and query_index.value_of(number) or "",
      }
    or false
end

-- Returns a room's members in a shape's part, by team.
function query_index.members(shape, name, traits)
  local members = {}
  if traits and traits.parts[shape.id] == nil then
    traits.parts[shape.id] = parts_of(shape, traits)
  end
  local parts = traits and traits.parts[shape.id]
  for team, free in string.gmatch(parts and traits.offers or "", "([^ ,]*) (%d+),") do
    if (team ~= "") == (shape.by_team or false) then
      parts[team] = parts[team] or query_index.head(shape, parts[1], team)
      local level = query_index.level(shape, text.numbers[free])
      members[team] = parts[team] .. level .. parts[2] .. free_index.level(free) .. name
    end
  end
  return members
end

local function move(ctx, name, was, is)
  local pending = ctx.sorted[keys.query_rooms]
  for _, shape in ipairs(query_index.shapes(ctx)) do
    if not shape.dropped then
      local old, new = query_index.members(shape, name, was), query_index.members(shape, name, is)
      for team, member in pairs(old) do
        if new[team] ~= member then
          pending[member] = false
        end
      end
      for team, member in pairs(new) do
        if old[team] ~= member then
          pending[member] = "0"
        end
      end
    end
  end
end

function query_index.update(ctx, room)
  local was = room.indexed
  query_index.remember(room)
  local is = room.indexed
  if was and is and was.hashes == is.hashes and was.region == is.region and was.prefix == is.prefix then
    is.parts = was.parts
    if was.offers == is.offers then
      return
    end
  end
  move(ctx, room.name, was, is)
end

function query_index.remove(ctx, room)
  move(ctx, room.name, room.indexed, false)
  room.indexed = false
end

return query_index
