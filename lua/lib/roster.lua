-- Who a room's server says is inside.
local player_index = require("lib.player_index")
local text = require("lib.text")

local roster = {}

local ITEM = text.ITEM

-- Replaces the roster with the one reported.
function roster.replace(room, reported)
  if reported ~= room.roster then
    text.compare_rosters(room.roster, reported, player_index.set, room.name)
    room.roster = reported
  end
end

-- Returns the roster that users see: player and seat in turn, each followed by FIELD.
function roster.describe(room)
  local fields = {}
  for _, player in ipairs(text.split(room.roster, ITEM)) do
    fields[#fields + 1] = player .. text.FIELD .. "connected"
  end
  return text.join(fields, text.FIELD)
end

return roster
