-- Who a room's server says is inside.
local player_index = require("lib.player_index")
local text = require("lib.text")

local roster = {}

local ITEM = text.ITEM

-- Replaces the roster with the one reported.
function roster.replace(room, reported)
  if reported == room.roster then
    return
  end
  local before, left = text.split(room.roster, ITEM), {}
  for i = 1, #before do
    left[before[i]] = true
  end
  local after = text.split(reported, ITEM)
  for i = 1, #after do
    local player = after[i]
    if left[player] then
      left[player] = false
    else
      player_index.set(player, room.name, true)
    end
  end
  for i = 1, #before do
    if left[before[i]] then
      player_index.set(before[i], room.name, false)
    end
  end
  room.roster = reported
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
