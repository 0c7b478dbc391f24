-- Finds offered rooms in the free index, in order of free seats, doing a bounded amount of work.
local availability = require("rooms.lib.availability")
local deadlines = require("rooms.lib.deadlines")
local free_index = require("seats.lib.free_index")
local keys = require("lib.keys")
local rooms = require("rooms.lib.rooms")

local search = {}

local sub = string.sub

-- The work that one script may do. Reading an index entry is 1. ctx.budget is what is left.
local BUDGET = 3000
local SEEK_COST, OPEN_COST, BYTES_PER_COST = 5, 15, 200

-- A search that has come past its first pages is likely to go on, so it loads this many rooms at a time.
local READ_AHEAD = 8

local function name_in(entry)
  return sub(entry, string.find(entry, " ", 1, true) + 1)
end

local function read_ahead(ctx, page, from)
  local names = {}
  for i = from, math.min(from + READ_AHEAD - 1, #page) do
    names[i - from + 1] = name_in(page[i])
  end
  rooms.preload(ctx, names)
end

-- Returns the hash with the fewest rooms that have enough seats, and the others.
local function rarest(prefix, joined, lowest)
  local hashes = free_index.hashes(joined)
  for i = 1, #hashes do
    hashes[i] = prefix .. hashes[i]
  end
  if #hashes < 2 then
    return hashes[1] or prefix .. free_index.ANY, {}
  end
  local best, fewest
  for i, hash in ipairs(hashes) do
    local count = redis.call("ZLEXCOUNT", keys.free, "[" .. hash .. lowest, "(" .. hash .. ":")
    if not fewest or count < fewest then
      best, fewest = i, count
    end
  end
  return table.remove(hashes, best), hashes
end

-- Returns the first number of free seats after level, in the query's direction, that a room has.
-- ":" sorts after every digit, and "~" after every region and name.
local function next_level(ctx, hash, lowest, most_first, level)
  ctx.budget = ctx.budget - SEEK_COST
  local found
  if most_first then
    found = redis.call("ZREVRANGEBYLEX", keys.free, "(" .. hash .. (level or ":"), "[" .. hash .. lowest, "LIMIT", 0, 1)
  else
    local from = level and level .. "~" or lowest
    found = redis.call("ZRANGEBYLEX", keys.free, "[" .. hash .. from, "(" .. hash .. ":", "LIMIT", 0, 1)
  end
  return found[1] and sub(found[1], #hash + 1, #hash + free_index.LEVEL_SIZE)
end

-- Returns the index entries, less their hash, that also stand under every other hash.
local function having(ctx, tails, hashes)
  for _, hash in ipairs(hashes) do
    if #tails == 0 then
      break
    end
    local members, kept = {}, {}
    for i, tail in ipairs(tails) do
      members[i] = hash .. tail
    end
    local scores = redis.call("ZMSCORE", keys.free, unpack(members))
    for i, tail in ipairs(tails) do
      if scores[i] then
        kept[#kept + 1] = tail
      end
    end
    ctx.budget, tails = ctx.budget - #tails, kept
  end
  return tails
end

-- Starts a search, for which the index must be committed. A query has prefix, hashes, region ("" for any),
-- min_free, most_first, and after: "" or where an earlier search stopped.
--
-- Returns a function that gives the next room that fits; or nothing when none is left; or nil and
-- where to go on, when the script's budget ran out first.
function search.start(ctx, query)
  ctx.budget = ctx.budget or BUDGET
  if ctx.budget <= 0 then
    return function()
      return nil, query.after
    end
  end
  local lowest = free_index.level(query.min_free)
  local hash, others = rarest(query.prefix, query.hashes, lowest)
  local region = query.region ~= "" and query.region .. " " or ""
  local level = query.after ~= "" and sub(query.after, 1, free_index.LEVEL_SIZE)
    or next_level(ctx, hash, lowest, query.most_first)
  -- after is the entry up to which all were seen. page holds the next that fit, up to page_end, which
  -- is false when the page reached the end of its level.
  local after = query.after ~= "" and query.after or level and level .. region
  local page, taken, size, page_end = {}, 0, 1, after

  local function turn_page()
    if not page_end then
      level = next_level(ctx, hash, lowest, query.most_first, level)
      page_end = level and level .. region
    end
    after = page_end
    if level then
      size = math.min(size * 4, 64)
      local last = "(" .. hash .. level .. region .. "~"
      local tails = redis.call("ZRANGEBYLEX", keys.free, "(" .. hash .. after, last, "LIMIT", 0, size)
      ctx.budget = ctx.budget - SEEK_COST - #tails
      for i, member in ipairs(tails) do
        tails[i] = sub(member, #hash + 1)
      end
      page, taken, page_end = having(ctx, tails, others), 0, tails[size] or false
    end
  end

  return function()
    while level do
      if ctx.budget <= 0 then
        return nil, taken == #page and page_end or after
      elseif taken == #page then
        turn_page()
      else
        if size > READ_AHEAD and taken % READ_AHEAD == 0 then
          read_ahead(ctx, page, taken + 1)
        end
        taken, ctx.budget = taken + 1, ctx.budget - OPEN_COST
        after = page[taken]
        local room = deadlines.open(ctx, name_in(after))
        ctx.budget = ctx.budget - (room and (#room.roster + #room.holds) / BYTES_PER_COST or 0)
        if room and availability.is_offered(room) and availability.prefix_of(room) == query.prefix then
          return room
        end
      end
    end
    return nil
  end
end

return search
