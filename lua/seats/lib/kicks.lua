-- The players whom a room's server must disconnect, and who may come back.
--
-- state.kicked has "listed" for one whom the server still lists. For one whom it may have and does not list, it has the
-- time until which the kick stands.
local kicks = {}

function kicks.get(ctx, room, player)
  local status = room.state and room.state.kicked and room.state.kicked[player]
  return status and (status == "listed" or tonumber(status) > ctx.now) and status or nil
end

-- Sets a player's status, or with nil ends the kick.
function kicks.set(room, player, status)
  if status or room.state and room.state.kicked then
    room.state = room.state or {}
    local all = room.state.kicked or {}
    all[player] = status
    room.state.kicked = next(all) and all or nil
  end
end

-- Forgets the kicks whose time is up, and returns how many stand.
function kicks.settle(ctx, room)
  local count = 0
  for player in pairs(room.state and room.state.kicked or {}) do
    if kicks.get(ctx, room, player) then
      count = count + 1
    else
      kicks.set(room, player, nil)
    end
  end
  return count
end

return kicks
