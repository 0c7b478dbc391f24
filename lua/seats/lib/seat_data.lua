-- The matchmaker's JSON that travels with a seat. It lies in a hash, as "room FIELD player", so that a room's record
-- stays small.
--
-- state.data has true for each player whose data is there. In its place is the data itself while that is new, and
-- while the room is outside the fleet, as in a backup.
local holds = require("seats.lib.holds")
local keys = require("lib.keys")
local text = require("lib.text")

local seat_data = {}

local function field(room, player)
  return room.name .. text.FIELD .. player
end

function seat_data.get(ctx, room, player)
  local data = room.state and room.state.data and room.state.data[player]
  if data ~= true then
    return data
  end
  return ctx.hashes[keys.seat_data][field(room, player)] or redis.call("HGET", keys.seat_data, field(room, player))
end

function seat_data.set(room, player, data)
  room.state = room.state or {}
  room.state.data = room.state.data or {}
  room.state.data[player] = data
end

-- Stores what is new, and deletes the data of players who have no seat.
function seat_data.settle(ctx, room)
  local seats, kept = holds.seats(room), nil
  for player, data in pairs(room.state.data) do
    if seats[player] then
      kept = kept or {}
      kept[player] = true
    end
    if not seats[player] or data ~= true then
      ctx.hashes[keys.seat_data][field(room, player)] = seats[player] and data or false
    end
  end
  room.state.data = kept
end

-- Moves a room's data out of the hash and into its state.
function seat_data.take_out(ctx, room)
  local all = {}
  for player in pairs(room.state.data) do
    all[player] = seat_data.get(ctx, room, player)
    ctx.hashes[keys.seat_data][field(room, player)] = false
  end
  room.state.data = all
end

return seat_data
