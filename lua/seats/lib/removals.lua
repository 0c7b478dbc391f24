-- The players who were removed from a room. They lie in a sorted set, as "room FIELD player", so that a room
-- costs no more for having many. state.removals counts them.
--
-- state.removed has those whom the server must be told of. Their status is "listed" while it still lists them.
-- A server that lists nobody can never show a kick done, so there it is the time until which it is told.
-- With no state.removals, as in a backup or in layout 1, state.removed has them all, and the rest as "gone".
local keys = require("lib.keys")
local text = require("lib.text")

local removals = {}

local NOBODY = {}

local function member(room, player)
  return room.name .. text.FIELD .. player
end

function removals.pending(room)
  return room.state and room.state.removed or NOBODY
end

function removals.has(ctx, room, player)
  local state = room.state
  if not (state and state.removals) then
    return removals.pending(room)[player] ~= nil
  end
  local score = ctx.sorted[keys.removals][member(room, player)]
  return score or score == nil and redis.call("ZSCORE", keys.removals, member(room, player))
end

-- Returns each removed player's status.
function removals.all(ctx, room)
  local all, prefix = {}, member(room, "")
  if room.state and room.state.removals then
    local after = "(" .. room.name .. " " -- the character that follows FIELD
    for _, stored in ipairs(redis.call("ZRANGEBYLEX", keys.removals, "[" .. prefix, after)) do
      all[string.sub(stored, #prefix + 1)] = "gone"
    end
    for changed, score in pairs(ctx.sorted[keys.removals]) do
      if string.sub(changed, 1, #prefix) == prefix then
        all[string.sub(changed, #prefix + 1)] = score and "gone" or nil
      end
    end
  end
  for player, status in pairs(removals.pending(room)) do
    all[player] = status
  end
  return all
end

-- Returns up to so many of the removed players, as they are stored.
function removals.first(room, most)
  local list, prefix = {}, member(room, "")
  if room.state and room.state.removals then
    list = redis.call("ZRANGEBYLEX", keys.removals, "[" .. prefix, "(" .. room.name .. " ", "LIMIT", 0, most)
    for i, stored in ipairs(list) do
      list[i] = string.sub(stored, #prefix + 1)
    end
    return list
  end
  for player in pairs(removals.pending(room)) do
    list[#list + 1] = #list < most and player or nil
  end
  return list
end

-- Leaves in state.removed only those whom the server must still be told of.
function removals.settle(ctx, room)
  local state, removed, count = room.state, removals.pending(room), 0
  for player, status in pairs(removed) do
    if not state.removals then
      ctx.sorted[keys.removals][member(room, player)], count = "0", count + 1
    end
    if status == "gone" or status ~= "listed" and tonumber(status) <= ctx.now then
      removed[player] = nil
    end
  end
  state.removals, state.removed = state.removals or count > 0 and count or nil, next(removed) and removed or nil
end

function removals.count(ctx, room)
  if room.state then
    removals.settle(ctx, room)
  end
  return room.state and room.state.removals or 0
end

-- Changes the status of a player who was removed.
function removals.set(room, player, status)
  room.state.removed = room.state.removed or {}
  room.state.removed[player] = status
end

function removals.add(ctx, room, player, status)
  room.state = room.state or {}
  room.state.removals, ctx.sorted[keys.removals][member(room, player)] = removals.count(ctx, room) + 1, "0"
  removals.set(room, player, status)
end

function removals.undo(ctx, room, player)
  local left = removals.count(ctx, room) - 1
  removals.set(room, player, "gone")
  removals.settle(ctx, room)
  room.state.removals, ctx.sorted[keys.removals][member(room, player)] = left > 0 and left or nil, false
end

-- Forgets the removals of a room that is gone.
function removals.forget(ctx, room)
  for player in pairs(removals.all(ctx, room)) do
    ctx.sorted[keys.removals][member(room, player)] = false
  end
end

return removals
