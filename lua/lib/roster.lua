-- Who a room's server says is inside.
local player_index = require("lib.player_index")
local text = require("lib.text")

local roster = {}

local ITEM = text.ITEM

local find, sub = string.find, string.sub

-- Calls each(subject, player, true) for each player who is only in the second of two rosters, and
-- each(subject, player, false) for each who is only in the first.
local function compare(before, after, each, subject)
  -- Most changes leave the start of a roster as it was.
  local from = 1
  while true do
    local stop = find(after, ITEM, from, true)
    if not stop or sub(after, from, stop) ~= sub(before, from, stop) then
      break
    end
    from = stop + 1
  end
  local left, to = {}, #before
  local at = from
  while at <= to do
    local stop = find(before, ITEM, at, true)
    left[sub(before, at, stop - 1)], at = true, stop + 1
  end
  at, to = from, #after
  while at <= to do
    local stop = find(after, ITEM, at, true)
    local player = sub(after, at, stop - 1)
    if left[player] then
      left[player] = nil
    else
      each(subject, player, true)
    end
    at = stop + 1
  end
  for player in pairs(left) do
    each(subject, player, false)
  end
end

-- Brings the player index from one roster to another, for a room that knows no other players.
function roster.reindex(name, before, after)
  if before ~= after then
    compare(before, after, player_index.set, name)
  end
end

-- Replaces the roster with the one reported.
function roster.replace(room, reported)
  roster.reindex(room.name, room.roster, reported)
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
