-- Who a room's server says is inside, and who was removed from it.
local events = require("lib.events")
local holds = require("seats.lib.holds")
local kicks = require("seats.lib.kicks")
local player_index = require("seats.lib.player_index")
local removals = require("seats.lib.removals")
local text = require("lib.text")

local roster = {}

local function join(ctx, room, player, hold)
  if hold then
    -- The entry stays only so that its ticket can still be redeemed, or is known to be used.
    holds.set(ctx, room, player, hold, hold.token ~= "" and holds.changed(hold, "connected", hold.deadline) or nil)
  end
  player_index.set(ctx, room.name, player, true)
end

local function leave(ctx, room, player, hold, reconnect_ms)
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
  events.player(ctx, joined and "player.joined" or "player.left", room, player)
  local is_kicked = room.state and kicks.get(ctx, room, player)
  if is_kicked then
    kicks.set(room, player, joined and "listed" or nil)
  end
  if room.state and removals.has(ctx, room, player) then
    removals.set(room, player, joined and "listed" or "gone")
  elseif joined then
    join(ctx, room, player, holds.get(room, player))
  else
    leave(ctx, room, player, holds.get(room, player), is_kicked and 0 or ctx.settings.reconnect_ms)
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
function roster.seat(ctx, room, player)
  if room.state and removals.has(ctx, room, player) then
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
  local seat, hold = roster.seat(ctx, room, player)
  local status = seat == "connected" and "listed"
    or room.connected == "" and tostring(ctx.now + ctx.settings.stale_after_ms)
    or "gone"
  removals.add(ctx, room, player, status)
  kicks.set(room, player, nil)
  if hold then
    holds.set(ctx, room, player, hold, nil)
  end
  player_index.set(ctx, room.name, player, true)
end

-- Undoes a removal.
function roster.restore(ctx, room, player)
  removals.undo(ctx, room, player)
  player_index.set(ctx, room.name, player, text.lists(room.roster, player))
end

-- Has a player disconnected who is or may be inside, and voids their ticket.
function roster.kick(ctx, room, player)
  local seat, hold = roster.seat(ctx, room, player)
  if seat == "connected" then
    kicks.set(room, player, "listed")
  elseif seat ~= "removed" and (seat == "admitted" or room.connected == "") then
    kicks.set(room, player, tostring(ctx.now + ctx.settings.stale_after_ms))
  end
  if hold then
    holds.set(ctx, room, player, hold, nil)
  end
end

-- Calls each(player, seat) for those with a seat or a ticket, and for some removed players. A ticket alone is no seat.
local function everyone(room, removed, each)
  local all = holds.all(room)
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
  everyone(room, removals.all(ctx, room), function(player)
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

-- Returns player and seat in turn, each followed by FIELD. Of the removed, it has those given.
function roster.describe(room, removed)
  local fields = {}
  everyone(room, removed, function(player, seat)
    fields[#fields + 1] = seat and player .. text.FIELD .. seat or nil
  end)
  return text.join(fields, text.FIELD)
end

return roster
