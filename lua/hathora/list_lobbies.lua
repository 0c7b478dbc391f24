-- Reads a page of the public lobbies whose rooms are live and not closing.
--
-- Request  cursor
-- Reply    cursor, and lobbies (hathora/lib/lobbies.lua)
-- Twice    it writes nothing
local lobbies = require("hathora.lib.lobbies")
local operation = require("lib.operation")
local rooms = require("rooms.lib.rooms")

local PAGE, PAGE_BYTES = 100, 1048576

return operation.read(function(ctx, request)
  local entries, names = lobbies.public(ctx, PAGE, request.cursor), {}
  for i, entry in ipairs(entries) do
    names[i] = string.match(entry, "%S+$")
  end
  rooms.preload(ctx, names)

  local list, size = {}, 0
  for i, name in ipairs(names) do
    local lobby, room = lobbies.open(ctx, name)
    if room and room.stale == "" and room.availability ~= "session_closing" then
      list[#list + 1], size = lobby, size + #lobby.config + #lobby.state
    end
    if i == PAGE or size > PAGE_BYTES then
      return { cursor = entries[i], lobbies = list }
    end
  end
  return { cursor = "", lobbies = list }
end)
