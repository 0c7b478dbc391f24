-- Whether a room is what a query asks for, whatever its seats.
--
-- A query has prefix, hashes and criteria (internal/rooms/criteria.go), which may be false. Each condition in
-- criteria.where has a key, and some of: gte and lte; any_of and none_of, which are attribute hashes.
local availability = require("rooms.lib.availability")
local details = require("hosting.lib.details")
local free_index = require("seats.lib.free_index")

local conditions = {}

local LARGEST = 1e300

-- Returns the number that an attribute's value spells in JSON's way, or nothing.
function conditions.number(value)
  local whole, fraction, exponent = string.match(value or "", "^(%-?%d+)(%.?%d*)(.*)$")
  if not whole or exponent ~= "" and not string.find(exponent, "^[eE][+-]?%d+$") then
    return nil
  end
  -- The embedded store's tonumber needs the point.
  local number = tonumber(whole .. (#fraction > 1 and fraction or ".0") .. exponent)
  return number and math.abs(number) <= LARGEST and number or nil
end

local function has_any(room, joined)
  for _, hash in ipairs(free_index.hashes(joined)) do
    if free_index.has_hashes(room, hash) then
      return true
    end
  end
  return false
end

local function meets(room, condition)
  if condition.gte or condition.lte then
    local number = conditions.number(details.by_key(room)[condition.key])
    if not number or number < (condition.gte or number) or number > (condition.lte or number) then
      return false
    end
  end
  return (not condition.any_of or has_any(room, condition.any_of)) and not has_any(room, condition.none_of or "")
end

-- region is "" for any.
function conditions.match(room, query, region)
  local criteria = query.criteria or {}
  for _, condition in ipairs(criteria.where or {}) do
    if not meets(room, condition) then
      return false
    end
  end
  return (region == "" or room.region == region)
    and (criteria.shape and criteria.shape.any_version or availability.prefix_of(room) == query.prefix)
    and free_index.has_hashes(room, query.hashes)
end

return conditions
