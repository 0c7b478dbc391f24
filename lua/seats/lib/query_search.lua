-- Finds rooms in the query index (seats/lib/query_index.lua): nearest to the middle of a range first, and then in order
-- of free seats.
--
-- It merges streams of members. Without a middle, each head is one stream. With one, each of its levels is two, which
-- go up and down from the middle. A stream has down, and its next member with that one's distance and free seats.
local availability = require("rooms.lib.availability")
local conditions = require("seats.lib.conditions")
local free_index = require("seats.lib.free_index")
local keys = require("lib.keys")
local query_index = require("seats.lib.query_index")
local search = require("seats.lib.search")
local text = require("lib.text")

local query_search = {}

local sub = string.sub
local HEAD_SIZE, LEVEL_SIZE, VALUE_SIZE = query_index.HEAD_SIZE, free_index.LEVEL_SIZE, query_index.VALUE_SIZE
local LEVEL_END = HEAD_SIZE + LEVEL_SIZE
local VALUE_END = LEVEL_END + VALUE_SIZE

-- Returns the first member between two places, or with down the last. "~" sorts after every digit and name.
local function seek(walk, low, high, down)
  walk.ctx.budget = walk.ctx.budget - search.SEEK_COST
  if down then
    return redis.call("ZREVRANGEBYLEX", keys.query_rooms, "(" .. high, "(" .. low, "LIMIT", "0", "1")[1]
  end
  return redis.call("ZRANGEBYLEX", keys.query_rooms, "(" .. low, "(" .. high, "LIMIT", "0", "1")[1]
end

-- Returns a head's next member beyond a place, in order of free seats. It jumps over the values outside the range.
local function next_by_level(walk, head, from)
  local down = walk.most_first
  while true do
    local member = seek(walk, down and head .. walk.lowest or from, down and from or head .. "~", down)
    local value = member and walk.shape.range and sub(member, LEVEL_END + 1, VALUE_END)
    if not value or value >= walk.low and value <= walk.high then
      return member
    end
    local level = sub(member, 1, LEVEL_END)
    if value < walk.low then
      from = down and level or level .. walk.low
    else
      from = level .. (down and walk.high or "") .. "~"
    end
  end
end

-- Only the top level has rooms of one value that differ in their free seats. Reports whether those are taken from the
-- last.
local function takes_ties_down(walk, level, down)
  if sub(level, HEAD_SIZE + 1) == walk.top then
    return walk.most_first
  end
  return down
end

-- Returns a level's first member with the next value beyond a place.
local function next_value(walk, level, from, down)
  local member = seek(walk, down and level .. walk.low or from, down and from or level .. walk.high .. "~", down)
  if member and takes_ties_down(walk, level, down) ~= down then
    local value = sub(member, 1, VALUE_END)
    return seek(walk, value, value .. "~", not down)
  end
  return member
end

local function next_after(walk, member, down)
  if not walk.middle then
    return next_by_level(walk, sub(member, 1, HEAD_SIZE), member)
  end
  local level, value = sub(member, 1, LEVEL_END), sub(member, 1, VALUE_END)
  local ties_down = takes_ties_down(walk, level, down)
  return seek(walk, ties_down and value or member, ties_down and member or value .. "~", ties_down)
    or next_value(walk, level, down and value or value .. "~", down)
end

local function add_stream(walk, member, down)
  if member then
    local free_at = (walk.shape.range and VALUE_END or LEVEL_END) + 1
    local number = walk.middle and query_index.number_of(sub(member, LEVEL_END + 1, VALUE_END))
    walk.streams[#walk.streams + 1] = {
      member = member,
      down = down,
      distance = number and math.abs(number - walk.middle) or 0,
      free = text.numbers[sub(member, free_at, free_at + LEVEL_SIZE - 1)],
      name_at = free_at + LEVEL_SIZE,
    }
  end
end

local function open_head(walk, head)
  if not walk.middle then
    add_stream(walk, next_by_level(walk, head, head .. (walk.most_first and "~" or walk.lowest)), walk.most_first)
    return
  end
  local middle, found = query_index.value_of(walk.middle), seek(walk, head .. walk.lowest, head .. "~")
  while found do
    local level, first = sub(found, 1, LEVEL_END), sub(found, LEVEL_END + 1, VALUE_END)
    add_stream(walk, first <= walk.high and next_value(walk, level, level .. middle, false), false)
    add_stream(walk, first < middle and next_value(walk, level, level .. middle, true), true)
    found = seek(walk, level .. "~", head .. "~")
  end
end

local function open_heads(walk, query)
  local shape, criteria, opened = walk.shape, query.criteria, {}
  for _, values in ipairs(criteria.values or { {} }) do
    local common = query_index.common(shape, query.prefix, query.region, values)
    for _, team in ipairs(criteria.teams or { "" }) do
      local head = query_index.head(shape, common, team)
      if not opened[head] then
        opened[head] = true
        open_head(walk, head)
      end
    end
  end
end

local function take_best(walk)
  local streams, at = walk.streams, 1
  for i = 2, #streams do
    local one, best = streams[i], streams[at]
    local more_free = walk.most_first and best.free - one.free or one.free - best.free
    at = (one.distance < best.distance or one.distance == best.distance and more_free < 0) and i or at
  end
  return table.remove(streams, at)
end

-- A search's place is each stream's direction and next member.
local function place_of(walk)
  local place = {}
  for i, stream in ipairs(walk.streams) do
    place[i] = (stream.down and "-" or "+") .. stream.member
  end
  return text.join(place, " ")
end

-- As search.start, for a query that also has criteria, and shape: the stored form of theirs.
function query_search.start(ctx, query)
  local shape, range = query.shape, query.criteria.range or {}
  local walk = {
    ctx = ctx,
    shape = shape,
    most_first = query.most_first or false,
    lowest = query_index.level(shape, query.min_free),
    top = query_index.level(shape, query_index.TOP_LEVEL),
    low = range.gte and query_index.value_of(range.gte) or string.rep("0", VALUE_SIZE),
    high = range.lte and query_index.value_of(range.lte) or string.rep("9", VALUE_SIZE),
    middle = shape.has_middle and range.gte / 2 + range.lte / 2,
    streams = {},
  }
  if query.after == "" then
    open_heads(walk, query)
  end
  for direction, member in string.gmatch(query.after, "([+-])(%S+)") do
    add_stream(walk, member, direction == "-")
  end

  local last
  return function()
    while true do
      if last then
        add_stream(walk, next_after(walk, last.member, last.down), last.down)
        last = nil
      end
      if #walk.streams == 0 then
        return nil
      elseif ctx.budget <= 0 then
        return nil, place_of(walk)
      end
      last = take_best(walk)
      local room = last.free >= query.min_free and search.open(ctx, sub(last.member, last.name_at))
      if
        room
        and availability.is_offered_to(room, query.criteria.teams)
        and conditions.match(room, query, query.region)
      then
        return room
      end
    end
  end
end

return query_search
