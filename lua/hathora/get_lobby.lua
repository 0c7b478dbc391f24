-- Reads one lobby.
--
-- KEYS   the fleet's keys (lib/keys.lua)
-- ARGV   "roomId" or "shortCode", and its value
-- Reply  "ok" and the lobby (hathora/lib/lobbies.lua); or room_not_found
-- Twice  it writes nothing
local args = require("lib.args")
local lobbies = require("hathora.lib.lobbies")
local open_lobby = require("hathora.lib.open_lobby")

local by, name = args.take(2)
if by == "shortCode" then
  name = lobbies.room_of(name)
end
local lobby = open_lobby(name)
return lobby and { "ok", unpack(lobby) } or { "room_not_found", by .. ": the app has no such lobby" }
