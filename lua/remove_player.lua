-- Takes a player out of a room for as long as the room lives.
--
-- KEYS   the fleet's keys (lib/keys.lua)
-- ARGV   operation, actor, room name (lib/on_room.lua), player, the most removals in a room
-- Reply  "ok"; or room_not_found or too_many_removals
-- Twice  the second run finds the player removed, and writes no second audit entry
local args = require("lib.args")
local events = require("lib.events")
local on_room = require("lib.on_room")
local rooms = require("lib.rooms")
local roster = require("lib.roster")

return on_room(function(room, log)
  local player, limit = args.take(2)
  local removed, count = roster.removed(room), 0
  if removed[player] then
    return nil
  end
  for _ in pairs(removed) do
    count = count + 1
  end
  if count >= tonumber(limit) then
    return { "too_many_removals", limit .. " players were removed from this room already; delete the room" }
  end
  roster.remove(room, player)
  rooms.update(room)
  events.room("player.removed", room, "player", player)
  log("player.remove", nil, player)
end)
