-- Finds offered rooms in the free index, in order of free seats, doing a bounded amount of work.
local availability = require("rooms.lib.availability")
local deadlines = require("rooms.lib.deadlines")
local free_index = require("seats.lib.free_index")
local keys = require("lib.keys")
local rooms = require("rooms.lib.rooms")

local search = { SEEK_COST = 5 }

local sub = string.sub

-- The work that one script may do. Reading an index entry is 1. ctx.budget is what is left.
local BUDGET = 3000
local SEEK_COST, OPEN_COST, BYTES_PER_COST = search.SEEK_COST, 15, 200

-- A search that has come past its first pages is likely to go on, so it loads this many rooms at a time.
local READ_AHEAD = 8

local function read_ahead(ctx, page, from)
  local names = {}
  for i = from, math.min(from + READ_AHEAD - 1, #page) do
    names[i - from + 1] = sub(page[i], free_index.ID_SIZE + 1)
  end
  rooms.preload(ctx, names)
end

-- Returns the hash with the fewest buckets that have enough seats, and the others.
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
    local count = redis.call("ZLEXCOUNT", keys.free_buckets, "[" .. hash .. lowest, "(" .. hash .. ":")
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
    found = redis.call(
      "ZREVRANGEBYLEX",
      keys.free_buckets,
      "(" .. hash .. (level or ":"),
      "[" .. hash .. lowest,
      "LIMIT",
      0,
      1
    )
  else
    local from = level and level .. "~" or lowest
    found = redis.call("ZRANGEBYLEX", keys.free_buckets, "[" .. hash .. from, "(" .. hash .. ":", "LIMIT", 0, 1)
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
    local scores = redis.call("ZMSCORE", keys.free_buckets, unpack(members))
    for i, tail in ipairs(tails) do
      if scores[i] then
        kept[#kept + 1] = tail
      end
    end
    ctx.budget, tails = ctx.budget - #tails, kept
  end
  return tails
end

-- Returns a function that gives the entry of the next bucket that fits, less its hash; or nothing when none
-- is left; or nil and where to go on, when the script's budget ran out first.
local function buckets_for(ctx, query, from)
  local lowest = free_index.level(query.min_free)
  local hash, others = rarest(query.prefix, query.hashes, lowest)
  local region = query.region ~= "" and query.region .. " " or ""
  local level = from ~= "" and sub(from, 1, free_index.LEVEL_SIZE) or next_level(ctx, hash, lowest, query.most_first)
  -- after is the entry up to which all were seen. page holds the next that fit, up to page_end, which
  -- is false when the page reached the end of its level.
  local after = from ~= "" and from or level and level .. region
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
      local tails = redis.call("ZRANGEBYLEX", keys.free_buckets, "(" .. hash .. after, last, "LIMIT", 0, size)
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
        taken = taken + 1
        after = page[taken]
        return after
      end
    end
    return nil
  end
end

-- Opens a room at the cost of the script's budget.
function search.open(ctx, name)
  local room = deadlines.open(ctx, name)
  ctx.budget = ctx.budget - OPEN_COST - (room and (#room.roster + #room.holds) / BYTES_PER_COST or 0)
  return room
end

-- Starts a search, for which the index must be committed. A query has prefix, hashes, region ("" for any),
-- min_free, most_first, and after: "" or where an earlier search stopped. One with a shape is for
-- seats/lib/query_search.lua.
--
-- Returns a function that gives the next room that fits; or nothing when none is left; or nil and
-- where to go on, when the script's budget ran out first.
function search.start(ctx, query)
  ctx.budget = ctx.budget or BUDGET
  if ctx.budget <= 0 then
    return function()
      return nil, query.after
    end
  elseif query.shape then
    return require("seats.lib.query_search").start(ctx, query)
  end
  -- Within a bucket, a search's place is the bucket's entry, a space, and the last name that it has seen.
  local bucket, name = string.match(query.after, "^(%S* %x+) (.*)$")
  local next_bucket = buckets_for(ctx, query, bucket or query.after)
  local page, taken, size, has_more = {}, 0, 1, bucket ~= nil

  return function()
    while true do
      if taken == #page and not has_more then
        local stopped
        bucket, stopped = next_bucket()
        if not bucket then
          return nil, stopped
        end
        name, has_more = "", true
      elseif ctx.budget <= 0 then
        return nil, bucket .. " " .. name
      elseif taken == #page then
        size = math.min(size * 4, 64)
        page, taken = free_index.members(sub(bucket, -free_index.ID_SIZE), name, size), 0
        ctx.budget, has_more = ctx.budget - SEEK_COST - #page, #page == size
      else
        if #page > READ_AHEAD and taken % READ_AHEAD == 0 then
          read_ahead(ctx, page, taken + 1)
        end
        taken = taken + 1
        name = sub(page[taken], free_index.ID_SIZE + 1)
        local room = search.open(ctx, name)
        if room and availability.is_offered(room) and availability.prefix_of(room) == query.prefix then
          return room
        end
      end
    end
  end
end

return search
