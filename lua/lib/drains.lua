-- The drains of a fleet. Each is a filter on instance, region and version, with a deadline or "". It
-- holds for later rooms too, until it is undone or its deadline has passed.
local args = require("lib.args")
local fleet = require("lib.fleet")
local keys = require("lib.keys")
local text = require("lib.text")
local writes = require("lib.writes")

local drains = {}

local FIELD = text.FIELD
local changes = writes.hash(keys.drains)

function drains.filter(instance, region, version)
  return instance .. FIELD .. region .. FIELD .. version .. FIELD
end

-- Returns the deadline of each drain, by filter.
function drains.all()
  local all, stored = {}, fleet.meta.drains and redis.call("HGETALL", keys.drains) or {}
  for i = 1, #stored, 2 do
    all[stored[i]] = stored[i + 1]
  end
  return all
end

function drains.has_lapsed(deadline)
  return deadline ~= "" and tonumber(deadline) <= args.now
end

-- Sets a drain, or undoes it when deadline is false. The caller keeps the fleet's count of them.
function drains.set(filter, deadline)
  changes[filter] = deadline
end

local matching = {}

-- A drain whose deadline has passed waits for the reaper to forget it. Until then it holds only for
-- the rooms that it held for in time, and not for one that was made or moved here since.
local function holds_for(room, deadline)
  if deadline == "" or not drains.has_lapsed(deadline) then
    return true
  end
  deadline = tonumber(deadline)
  return tonumber(room.created) < deadline and fleet.meta.review or room.due ~= "" and tonumber(room.due) <= deadline
end

-- Calls each(deadline or "") for every drain of the fleet that holds for a room.
function drains.each(room, each)
  local own = drains.filter(room.instance, room.region, "")
  matching[own] = matching[own]
    or redis.call(
      "HMGET",
      keys.drains,
      own,
      drains.filter(room.instance, "", ""),
      drains.filter("", room.region, ""),
      drains.filter("", "", "")
    )
  for i = 1, 4 do
    local deadline = matching[own][i]
    if deadline and holds_for(room, deadline) then
      each(deadline)
    end
  end
end

return drains
