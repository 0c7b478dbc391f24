-- Returns the lobby of a name as it is now (lobbies.describe), and its live room if it has one; or nothing.
local deadlines = require("rooms.lib.deadlines")
local dormant = require("hosting.lib.dormant")
local lobbies = require("hathora.lib.lobbies")

return function(name)
  if not lobbies.get(name) then
    return nil
  end
  local room = deadlines.open(name)
  if not room then
    dormant.open(name)
  end
  local lobby = lobbies.get(name)
  return lobby and lobbies.describe(lobby, lobby.config or dormant.config(name)), room
end
