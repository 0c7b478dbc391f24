-- The index from a player to the rooms that know them.
--
-- Nearly every player is in one room, which a hash holds cheaply. Any other rooms go to a sorted
-- set as "player FIELD room", so that an id used in every room costs no more than any other.
local keys = require("lib.keys")
local text = require("lib.text")
local writes = require("lib.writes")

local player_index = {}

local FIELD = text.FIELD

-- Records that a room knows a player, or no longer does. Saying it twice does no harm.
function player_index.set(ctx, name, player, known)
  local notes = ctx.player_notes
  if not notes then
    notes = { players = {}, names = {}, adds = {} }
    ctx.player_notes = notes
  end
  local at = #notes.players + 1
  notes.players[at], notes.names[at], notes.adds[at] = player, name, known
end

-- Returns a function that gives a list of a player's rooms, for any of some players. The list is as
-- the last commit left it, may have a room twice, and is cut off after about limit. The function adds
-- one more room, if it is given one, and may give nothing in place of an empty list.
function player_index.reader(ctx, wanted, limit)
  local stored, room_of = writes.read_many(keys.players, wanted), {}
  for i, player in ipairs(wanted) do
    room_of[player] = stored[i]
  end
  ctx.first_rooms = room_of
  local has_others = redis.call("EXISTS", keys.more_players) == 1
  return function(player, more)
    if not (room_of[player] or has_others or more) then
      return nil
    end
    local list = { room_of[player] or nil }
    if has_others then
      local from = player .. FIELD
      for _, member in
        ipairs(redis.call("ZRANGEBYLEX", keys.more_players, "[" .. from, "(" .. from .. "~", "LIMIT", 0, limit))
      do
        list[#list + 1] = string.sub(member, #from + 1)
      end
    end
    list[#list + 1] = more
    return list
  end
end

-- Returns what the hash has for some players. What the reader has read holds until the first commit.
local function first_rooms(ctx, players)
  local known, stored = ctx.first_rooms, {}
  ctx.first_rooms = nil
  for i = 1, #players do
    stored[i] = known and known[players[i]]
    if stored[i] == nil then
      return writes.read_many(keys.players, players)
    end
  end
  return stored
end

-- Turns what was recorded into writes, with one read for all of it.
function player_index.prepare(ctx)
  local notes = ctx.player_notes
  if not notes then
    return
  end
  local players, names, adds = notes.players, notes.names, notes.adds
  local first, others = ctx.hashes[keys.players], ctx.sorted[keys.more_players]
  local stored = first_rooms(ctx, players)
  local has_others = next(others) ~= nil or redis.call("EXISTS", keys.more_players) == 1
  for i = 1, #players do
    local player, name = players[i], names[i]
    local current = first[player]
    if current == nil then
      current = stored[i]
    end
    if not adds[i] then
      if current == name then
        first[player] = false
      end
      if has_others then
        others[player .. FIELD .. name] = false
      end
    elseif not current then
      first[player] = name
    elseif current ~= name then
      others[player .. FIELD .. name], has_others = "0", true
    end
  end
  ctx.player_notes = nil
end

return player_index
