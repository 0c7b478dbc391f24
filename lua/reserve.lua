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
local deadlines = require("lib.deadlines")
local free_index = require("lib.free_index")
local kept = require("lib.fleet_kept")
local placement = require("lib.placement")
local player_index = require("lib.player_index")
local rooms = require("lib.rooms")
local search = require("lib.search")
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

-- The room that the last search chose, and for whom. While it has seats, and no other room has
-- changed, pack would choose it again: it has only become fuller.
local last, last_party

local function asks_the_same(party)
  return not party.spread
    and party.terms == last_party.terms
    and party.regions == last_party.regions
    and #party.players == #last_party.players
    and placement.is_offered(last)
    and not seats.refusal(party, last)
end

-- Returns a room where some of the party sit already, and which so needs fewer free seats than a
-- search asks for.
local function own_room(party, region)
  for _, name in ipairs(party.known) do
    local room = deadlines.open(name)
    if
      room
      and placement.is_offered(room)
      and (region == "" or room.region == region)
      and free_index.has_terms(room, party.terms)
      and not seats.refusal(party, room)
    then
      return room
    end
  end
  return nil
end

-- Returns the room for a party, or nothing and a reply.
local function choose(party)
  if party.room ~= "" then
    last = nil
    local room = deadlines.open(party.room)
    local refusal = not room and rooms.not_found(party.room) or seats.refusal(party, room)
    return not refusal and room, refusal
  elseif last and asks_the_same(party) then
    return last
  end

  last = nil
  rooms.commit_index()
  local regions, after = text.split(party.regions, text.ITEM), party.after
  for position = tonumber(party.position), #regions do
    local found
    local query = {
      terms = party.terms,
      region = regions[position],
      min_free = #party.players,
      most_first = party.spread,
      after = after,
    }
    after = search.run(query, function(room)
      found = not seats.refusal(party, room) and room
      return found
    end)
    if after then
      return nil, { "again", position, after }
    elseif found and not party.spread and #party.known == 0 then
      last, last_party = found, party
    end
    found, after = found or own_room(party, regions[position]), ""
    if found then
      return found
    end
  end
  if behind then
    return nil, { "again", 1, "" }
  end
  return nil, { "no_room", "no fresh, open, public room that matches has seats for a party of " .. #party.players }
end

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
  local room, others_changed
  room, reply = choose(party)
  if room then
    reply, others_changed = seats.give(party, room)
    last = not others_changed and last
    for _, player in ipairs(party.players) do
      seated[player] = seated[player] or {}
      table.insert(seated[player], room.name)
    end
  end
  return reply
end

local replies = {}
for i, party in ipairs(parties) do
  replies[i] = kept.once_if_keyed(party.operation, reserve, party)
end
rooms.commit()
return replies
