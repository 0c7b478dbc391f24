-- Reads one lobby.
--
-- Request  room, or code
-- Reply    the lobby (hathora/lib/lobbies.lua); or room_not_found
-- Twice    it writes nothing
local lobbies = require("hathora.lib.lobbies")
local operation = require("lib.operation")

return operation.read(function(ctx, request)
  return lobbies.open(ctx, request.room or lobbies.room_of(ctx, request.code))
    or { "room_not_found", (request.room and "roomId" or "shortCode") .. ": the app has no such lobby" }
end)
