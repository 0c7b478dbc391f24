-- The drains of a fleet. Each is a filter on instance, region and version, with a deadline or "". It
-- holds for later rooms too, until it is undone or its deadline has passed.
local keys = require("lib.keys")
local text = require("lib.text")

local drains = {}

local FIELD = text.FIELD

function drains.filter(instance, region, version)
  return instance .. FIELD .. region .. FIELD .. version .. FIELD
end

-- Returns the deadline of each drain, by filter.
function drains.all(ctx)
  local all, stored = {}, ctx.meta.drains and redis.call("HGETALL", keys.drains) or {}
  for i = 1, #stored, 2 do
    all[stored[i]] = stored[i + 1]
  end
  return all
end

function drains.has_lapsed(ctx, deadline)
  return deadline ~= "" and tonumber(deadline) <= ctx.now
end

-- Sets a drain, or undoes it when deadline is false. The caller keeps the fleet's count of them.
function drains.set(ctx, filter, deadline)
  ctx.hashes[keys.drains][filter] = deadline
end

-- A drain whose deadline has passed waits for the reaper to forget it. Until then it holds only for
-- the rooms that it held for in time, and not for one that was made or moved here since.
local function holds_for(ctx, room, deadline)
  if deadline == "" or not drains.has_lapsed(ctx, deadline) then
    return true
  end
  deadline = tonumber(deadline)
  return tonumber(room.created) < deadline and ctx.meta.review or room.due ~= "" and tonumber(room.due) <= deadline
end

-- Returns the deadline, or false, of every filter that fits an instance, a region and perhaps a version.
local function deadlines_for(ctx, instance, region, version)
  local own, matching = drains.filter(instance, region, version or ""), ctx.drains_by_place or {}
  ctx.drains_by_place = matching
  if not matching[own] then
    local filters = {}
    for _, v in ipairs({ "", version }) do
      for _, i in ipairs({ "", instance }) do
        filters[#filters + 1] = drains.filter(i, "", v)
        filters[#filters + 1] = drains.filter(i, region, v)
      end
    end
    matching[own] = redis.call("HMGET", keys.drains, unpack(filters))
  end
  return matching[own]
end

-- Calls each(deadline or "") for every drain of the fleet that holds for a room.
function drains.each(ctx, room, each)
  local list = deadlines_for(
    ctx,
    room.instance,
    room.region,
    room.state and room.state.hosted and room.state.hosted.version or nil
  )
  for i = 1, #list do
    if list[i] and holds_for(ctx, room, list[i]) then
      each(list[i])
    end
  end
end

-- Reports whether a drain would hold for a new hosted room.
function drains.cover(ctx, instance, region, version)
  local list = ctx.meta.drains and deadlines_for(ctx, instance, region, version) or {}
  for i = 1, #list do
    if list[i] and not drains.has_lapsed(ctx, list[i]) then
      return true
    end
  end
  return false
end

return drains
