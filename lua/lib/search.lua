-- Finds offered rooms in the free index, in order of free seats, doing a bounded amount of work.
local deadlines = require("lib.deadlines")
local free_index = require("lib.free_index")
local keys = require("lib.keys")
local placement = require("lib.placement")

local search = {}

local sub = string.sub

-- The work that one script may do. Reading an index entry is 1.
local budget = 3000
local SEEK_COST, OPEN_COST = 5, 15

-- Returns the term with the fewest rooms that have enough seats, and the other terms.
local function rarest(joined, lowest)
  local terms = free_index.terms(joined)
  if #terms < 2 then
    return terms[1] or free_index.ANY, {}
  end
  local best, fewest
  for i, term in ipairs(terms) do
    local count = redis.call("ZLEXCOUNT", keys.free, "[" .. term .. lowest, "(" .. term .. ":")
    if not fewest or count < fewest then
      best, fewest = i, count
    end
  end
  return table.remove(terms, best), terms
end

-- Returns the first number of free seats after level, in the query's direction, that a room has.
-- ":" sorts after every digit, and "~" after every region and name.
local function next_level(term, lowest, most_first, level)
  budget = budget - SEEK_COST
  local found
  if most_first then
    found = redis.call("ZREVRANGEBYLEX", keys.free, "(" .. term .. (level or ":"), "[" .. term .. lowest, "LIMIT", 0, 1)
  else
    local from = level and level .. "~" or lowest
    found = redis.call("ZRANGEBYLEX", keys.free, "[" .. term .. from, "(" .. term .. ":", "LIMIT", 0, 1)
  end
  return found[1] and sub(found[1], #term + 1, #term + free_index.LEVEL_SIZE)
end

-- Returns the index entries, less their term, that also stand under every other term.
local function having(tails, terms)
  for _, term in ipairs(terms) do
    if #tails == 0 then
      break
    end
    local members, kept = {}, {}
    for i, tail in ipairs(tails) do
      members[i] = term .. tail
    end
    local scores = redis.call("ZMSCORE", keys.free, unpack(members))
    for i, tail in ipairs(tails) do
      if scores[i] then
        kept[#kept + 1] = tail
      end
    end
    budget, tails = budget - #tails, kept
  end
  return tails
end

-- Calls visit with each room that fits until it returns true. A query has terms, region ("" for
-- any), min_free, most_first, and after: "" or what an earlier run returned.
--
-- Returns nothing when visit stopped it or no room is left. When the budget ran out first, it
-- returns where to go on. The index must be committed.
function search.run(query, visit)
  local lowest = free_index.level(query.min_free)
  local term, others = rarest(query.terms, lowest)
  local region = query.region ~= "" and query.region .. " " or ""
  local after, size = query.after, 4
  local level = after ~= "" and sub(after, 1, free_index.LEVEL_SIZE) or next_level(term, lowest, query.most_first)
  after = after ~= "" and after or level and level .. region

  while level do
    if budget <= 0 then
      return after
    end
    local tails = redis.call(
      "ZRANGEBYLEX",
      keys.free,
      "(" .. term .. after,
      "(" .. term .. level .. region .. "~",
      "LIMIT",
      0,
      size
    )
    budget = budget - SEEK_COST - #tails
    for i, member in ipairs(tails) do
      tails[i] = sub(member, #term + 1)
    end
    for _, tail in ipairs(having(tails, others)) do
      local room = deadlines.open(sub(tail, string.find(tail, " ", 1, true) + 1))
      budget = budget - OPEN_COST
      if room and placement.is_offered(room) and visit(room) then
        return nil
      end
      if budget <= 0 then
        return tail
      end
    end
    if #tails == size then
      after, size = tails[size], math.min(size * 4, 256)
    else
      level = next_level(term, lowest, query.most_first, level)
      after = level and level .. region
    end
  end
  return nil
end

return search
