-- Replaces a lobby's state. Servers do so all the time, so it is not audited.
--
-- Request  room, state
-- Reply    the lobby (hathora/lib/lobbies.lua); or room_not_found
-- Twice    the second run leaves a later state alone
local expiring = require("lib.expiring")
local lobbies = require("hathora.lib.lobbies")
local memory = require("lib.memory")
local operation = require("lib.operation")

return operation.write(function(ctx, request)
  local lobby = lobbies.open(ctx, request.room)
  if not lobby then
    return { "room_not_found", "roomId: the app has no such lobby" }
  elseif #request.state > #lobby.state and memory.refusal(ctx) then
    return memory.refusal(ctx)
  end
  -- A state may be large, so the outcome that is kept leaves it out.
  expiring.once(ctx, ctx.operation, function()
    lobbies.set_state(ctx, request.room, request.state)
    return { "ok" }
  end)
  lobby.state = request.state
  return lobby
end)
