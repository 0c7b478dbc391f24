-- Reads where a player is in one fleet.
--
-- Request  player, and the most rooms
-- Reply    seats by room, where a seat may be "removed"
-- Twice    it writes nothing
local deadlines = require("rooms.lib.deadlines")
local operation = require("lib.operation")
local player_index = require("seats.lib.player_index")
local roster = require("rooms.lib.roster")

return operation.read(function(ctx, request)
  local player, seats = request.player, {}
  for _, name in ipairs(player_index.reader(ctx, { player }, request.most)(player) or {}) do
    local room = deadlines.open(ctx, name)
    seats[name] = room and roster.seat(ctx, room, player) or nil
  end
  return { seats = seats }
end)
