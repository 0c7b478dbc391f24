-- Finds a room for each party of a batch, and holds a seat in it for every player or for none.
--
-- KEYS   the fleet's keys (lib/keys.lua)
-- ARGV   for each party: operation (lib/kept.lua), reservation id, players, their tickets' secrets,
--        a room's name or "", terms, regions, "spread" or "", and from an earlier "again" the
--        region's position (else 1) and the search's place (else ""). Lists have ITEM after each item
-- Reply  for each party: "ok", the time, id, secrets, the tickets' deadline and the room; or "again"
--        with position and place; or no_room, room_not_found, room_full, room_closed, room_stale,
--        removed_from_room or idempotency_mismatch
-- Twice  the second run finds the party's holds by their id, and answers as the first
local args = require("lib.args")
local choose = require("lib.choose")
local deadlines = require("lib.deadlines")
local kept = require("lib.fleet_kept")
local player_index = require("lib.player_index")
local rooms = require("lib.rooms")
local seats = require("lib.seats")
local text = require("lib.text")

-- A player is in one room, or a few. Only an id that many servers share is in more.
local MOST_ROOMS = 16

local parties, everyone = {}, {}
while args.more() do
  local operation, id, players, secrets, room, terms, regions, spread, position, after = args.take(10)
  local party = {
    operation = operation,
    id = id,
    players = text.split(players, text.ITEM),
    secrets = secrets,
    room = room,
    terms = terms,
    regions = regions,
    spread = spread ~= "",
    position = position,
    after = after,
    known = {},
  }
  parties[#parties + 1] = party
  for _, player in ipairs(party.players) do
    everyone[#everyone + 1] = player
  end
end

local behind = deadlines.catch_up(50)
local rooms_of = player_index.reader(everyone, MOST_ROOMS)

-- The room in which this call has last given a player a seat, which the index does not show yet.
local seated = {}

local function reserve(party)
  local known = party.known
  for _, player in ipairs(party.players) do
    for _, name in ipairs(rooms_of(player, seated[player])) do
      if not known[name] then
        known[name], known[#known + 1] = true, name
      end
    end
  end
  local reply = seats.given(party)
  if reply then
    return reply
  end
  local room, refusal = choose(party)
  if not room then
    -- A hold that is due and not yet freed may be all that stands in the way.
    return refusal
      or behind and { "again", 1, "" }
      or { "no_room", "no fresh, open, public room that matches has seats for a party of " .. #party.players }
  end
  for _, player in ipairs(party.players) do
    seated[player] = room.name
  end
  return seats.give(party, room)
end

local replies = {}
for i, party in ipairs(parties) do
  replies[i] = kept.once_if_keyed(party.operation, reserve, party)
end
rooms.commit()
return replies
