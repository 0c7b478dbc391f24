-- Who a room's server says is inside, and who was removed from it.
--
-- state.removed gives each removed player a status: "listed" while the server still lists them, else
-- "gone". A server that lists nobody can never show a kick done, so there the status is the time until
-- which it is told.
local holds = require("seats.lib.holds")
local player_index = require("seats.lib.player_index")
local text = require("lib.text")

local roster = {}

local NOBODY = {}

function roster.removed(room)
  return room.state and room.state.removed or NOBODY
end

local function join(ctx, room, player, hold)
  if hold then
    -- The entry stays only so that its ticket can still be redeemed, or is known to be used.
    holds.set(ctx, room, player, hold, hold.token ~= "" and holds.changed(hold, "connected", hold.deadline) or nil)
  end
  player_index.set(ctx, room.name, player, true)
end

local function leave(ctx, room, player, hold)
  local reconnect_ms = ctx.settings.reconnect_ms
  local used = hold and hold.used ~= ""
  if hold and hold.seat == "rejoining" then
    holds.set(
      ctx,
      room,
      player,
      hold,
      holds.changed(hold, used and "admitted" or "held", math.max(hold.deadline, ctx.now + reconnect_ms))
    )
  elseif reconnect_ms > 0 then
    local ticket = used and hold or { token = "", used = "", reservation = "" }
    holds.set(ctx, room, player, hold, holds.changed(ticket, "held", ctx.now + reconnect_ms))
  elseif not hold then
    player_index.set(ctx, room.name, player, false)
  elseif not used then
    -- No seat stands behind this ticket any more.
    holds.set(ctx, room, player, hold, nil)
  end
end

local function move(ctx, room, player, joined)
  local removed = roster.removed(room)
  if removed[player] then
    removed[player] = joined and "listed" or "gone"
  elseif joined then
    join(ctx, room, player, holds.get(room, player))
  else
    leave(ctx, room, player, holds.get(room, player))
  end
end

-- Replaces the roster with the one reported.
function roster.replace(ctx, room, reported)
  local before = room.roster
  if reported ~= before then
    room.roster = reported
    text.compare_rosters(ctx, before, 1, #before, reported, move, room)
  end
end

-- Returns a player's seat: "connected", "admitted", "held", "removed" or nothing; and their entry
-- in the room's holds.
function roster.seat(room, player)
  if roster.removed(room)[player] then
    return "removed"
  end
  local hold = holds.get(room, player)
  if hold and (hold.seat == "held" or hold.seat == "admitted") then
    return hold.seat, hold
  end
  return text.lists(room.roster, player) and "connected" or nil, hold
end

-- Takes a player out of the room for as long as it lives.
function roster.remove(ctx, room, player)
  local seat, hold = roster.seat(room, player)
  room.state = room.state or {}
  room.state.removed = room.state.removed or {}
  room.state.removed[player] = seat == "connected" and "listed"
    or room.connected == "" and tostring(ctx.now + ctx.settings.stale_after_ms)
    or "gone"
  if hold then
    holds.set(ctx, room, player, hold, nil)
  end
  player_index.set(ctx, room.name, player, true)
end

-- Calls each(player, seat) for everyone whom the room knows. A ticket with no seat has none.
local function everyone(room, each)
  local removed, all = roster.removed(room), holds.all(room)
  for _, player in ipairs(text.split(room.roster, text.ITEM)) do
    all[player] = nil
    if not removed[player] then
      each(player, "connected")
    end
  end
  for player, hold in pairs(all) do
    each(player, hold.seat ~= "connected" and hold.seat or nil)
  end
  for player in pairs(removed) do
    each(player, "removed")
  end
end

local function index(ctx, room, known)
  everyone(room, function(player)
    player_index.set(ctx, room.name, player, known)
  end)
end

-- Takes a room that is gone out of the player index.
function roster.forget(ctx, room)
  index(ctx, room, false)
end

-- Puts a room that has come back into the player index.
function roster.remember(ctx, room)
  index(ctx, room, true)
end

-- Returns player and seat in turn, each followed by FIELD.
function roster.describe(room)
  local fields = {}
  everyone(room, function(player, seat)
    fields[#fields + 1] = seat and player .. text.FIELD .. seat or nil
  end)
  return text.join(fields, text.FIELD)
end

return roster
