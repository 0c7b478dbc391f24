-- Reads a page of the public lobbies whose rooms are live and not closing.
--
-- KEYS   the fleet's keys (lib/keys.lua)
-- ARGV   cursor, "" at first
-- Reply  "ok", the next cursor or "", then each lobby (hathora/lib/lobbies.lua)
-- Twice  it writes nothing
local args = require("lib.args")
local lobbies = require("hathora.lib.lobbies")
local open_lobby = require("hathora.lib.open_lobby")
local rooms = require("rooms.lib.rooms")

local PAGE, PAGE_BYTES = 100, 1048576

local cursor = args.take(1)
local entries, names = lobbies.public(PAGE, cursor ~= "" and cursor or nil), {}
for i, entry in ipairs(entries) do
  names[i] = string.match(entry, "%S+$")
end
rooms.preload(names)

local reply, size = { "ok", "" }, 0
for i, name in ipairs(names) do
  local lobby, room = open_lobby(name)
  if room and room.stale == "" and room.placement ~= "session_closing" then
    reply[#reply + 1], size = lobby, size + #lobby[3] + #lobby[4]
  end
  if i == PAGE or size > PAGE_BYTES then
    reply[2] = entries[i]
    break
  end
end
return reply
