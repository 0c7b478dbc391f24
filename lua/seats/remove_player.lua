-- Takes a player out of a room for as long as the room lives.
--
-- KEYS   the fleet's keys (lib/keys.lua)
-- ARGV   operation, actor, room name (rooms/lib/on_room.lua), player, the most removals in a room
-- Reply  "ok"; or room_not_found, room_destroyed or too_many_removals
-- Twice  the second run finds the player removed, and writes no second audit entry
local args = require("lib.args")
local dormant = require("hosting.lib.dormant")
local events = require("lib.events")
local on_room = require("rooms.lib.on_room")
local rooms = require("rooms.lib.rooms")
local roster = require("rooms.lib.roster")

local function remove(room, log, save)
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
  save(player)
  events.room("player.removed", room, "player", player)
  log("player.remove", nil, player)
end

return on_room(function(room, log)
  return remove(room, log, function(player)
    roster.remove(room, player)
    rooms.update(room)
  end)
end, function(room, status, log)
  if status == "destroyed" then
    return dormant.refusal(room)
  end
  return remove(room, log, function(player)
    room.marks.removed = room.marks.removed or {}
    room.marks.removed[player] = "gone"
    dormant.save(room)
  end)
end)
