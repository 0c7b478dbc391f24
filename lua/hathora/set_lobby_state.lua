-- Replaces a lobby's state. Servers do so all the time, so it is not audited.
--
-- KEYS   the fleet's keys (lib/keys.lua)
-- ARGV   operation (lib/kept.lua), room name, state
-- Reply  "ok" and the lobby (hathora/lib/lobbies.lua); or room_not_found
-- Twice  the second run leaves a later state alone
local args = require("lib.args")
local kept = require("lib.fleet_kept")
local lobbies = require("hathora.lib.lobbies")
local memory = require("lib.memory")
local open_lobby = require("hathora.lib.open_lobby")
local rooms = require("rooms.lib.rooms")

local operation, name, state = args.take(3)
local lobby = open_lobby(name)
if not lobby then
  return { "room_not_found", "roomId: the app has no such lobby" }
elseif #state > #lobby[4] and memory.refusal() then
  return memory.refusal()
end
kept.once(operation, function()
  lobbies.set_state(name, state)
  return { "ok" }
end)
rooms.commit()
lobby[4] = state
return { "ok", unpack(lobby) }
