-- Finds a room for each party of a batch, and holds a seat in it for every player or for none.
--
-- ARGV   for each party: operation (lib/expiring.lua), reservation id, players, their tickets' secrets, "" or their
--        data, and its query. That has, each followed by FIELD: a room's name or "", attribute hashes, regions,
--        "spread" or "", "" or JSON with a version and what hosting/lib/hosted_seats.lua takes, "" or criteria as JSON
--        (internal/rooms/criteria.go), and from an earlier "again" the region's position (else 1) and the search's
--        place (else ""). Lists have ITEM after each item
-- Reply  for each party: "ok", and joined by FIELD the holds that later parties added to the room (or ITEM and the
--        party's team), the id, secrets, the time, the tickets' deadline and the room; or "again" with position and
--        place; "need" (hosting/lib/launch.lua); "upgrading"; or no_room, room_not_found, room_full, room_closed,
--        room_stale, removed_from_room, player_in_match, too_many_queries, idempotency_mismatch or as create_room.lua
-- Twice  the second run finds the party's holds by their id, and answers as the first
local availability = require("rooms.lib.availability")
local choose = require("seats.lib.choose")
local context = require("lib.context")
local deadlines = require("rooms.lib.deadlines")
local expiring = require("lib.expiring")
local hosted_seats = require("hosting.lib.hosted_seats")
local launch = require("hosting.lib.launch")
local memory = require("lib.memory")
local meta = require("lib.meta")
local player_index = require("seats.lib.player_index")
local seats = require("seats.lib.seats")
local text = require("lib.text")

-- A player is in one room, or a few. Only an id that many servers share is in more.
local MOST_ROOMS = 16

local ctx = context.of_fleet()

-- Most parties of a batch ask for the same, so they share it as their metatable.
local queries = {}
local function query_of(joined)
  local room, hashes, regions, spread, hosting, criteria, position, after = unpack(text.split(joined, text.FIELD))
  criteria = criteria ~= "" and cjson.decode(criteria)
  hosting = hosting ~= "" and cjson.decode(hosting)
  local query = {
    __index = {
      room = room,
      hashes = hashes,
      regions = regions,
      spread = spread ~= "",
      hosting = hosting,
      criteria = criteria,
      teams = criteria and criteria.teams or false,
      allow_closed = criteria and criteria.allow_closed or false,
      team = false,
      prefix = hosting and availability.prefix(ctx, hosting.version) or "",
      position = position,
      after = after,
      known = {},
      in_many = false,
    },
  }
  queries[joined] = not hosting and query
  return query
end

local ARGV, SIZE = ARGV, 6
local parties, everyone = {}, {}
for at = context.FIRST_ARGUMENT, #ARGV, SIZE do
  local players, query = text.split(ARGV[at + 2], text.ITEM), ARGV[at + 5]
  local party = {
    operation = ARGV[at],
    id = ARGV[at + 1],
    players = players,
    secrets = ARGV[at + 3],
    data = ARGV[at + 4],
    outcome_id = false,
    request = false,
    reply = false,
  }
  parties[#parties + 1] = setmetatable(party, queries[query] or query_of(query))
  for i = 1, #players do
    everyone[#everyone + 1] = players[i]
  end
end

local behind = deadlines.catch_up(ctx, 50)
local rooms_of = player_index.reader(ctx, everyone, MOST_ROOMS)

-- The room in which this call has last given a player a seat, which the index does not show yet.
local seated = {}

local function note_known_rooms(party)
  local players, known = party.players, nil
  for i = 1, #players do
    local names = rooms_of(players[i], seated[players[i]])
    for j = 1, names and #names or 0 do
      known, party.in_many = known or {}, party.in_many or j >= MOST_ROOMS
      if not known[names[j]] then
        known[names[j]], known[#known + 1] = true, names[j]
      end
    end
  end
  if known then
    party.known = known
  end
end

local function reserve(_, party)
  note_known_rooms(party)
  local follows_last = choose.follows_last(ctx, party)
  if not follows_last then
    seats.settle(ctx)
  end
  local reply = seats.given(ctx, party)
    or memory.refusal(ctx)
    or party.criteria and party.criteria.exclusive and seats.refusal_of_second_match(ctx, party)
  if reply then
    return reply
  end
  local room, refusal = choose.room(ctx, party, follows_last)
  if not room and not refusal and behind then
    -- A hold that is due and not yet freed may be all that stands in the way.
    return { "again", "1", "" }
  elseif
    not room
    and (party.hosting or refusal and ctx.meta.hosting)
    and (not refusal or refusal[1] == "room_not_found")
  then
    party.hosting = party.hosting or {}
    local why
    room, why = hosted_seats.find(ctx, party)
    refusal = why or refusal
  end
  if not room then
    return refusal
      or { "no_room", "no fresh, open, public room that matches has seats for a party of " .. #party.players }
  end
  for i = 1, #party.players do
    seated[party.players[i]] = room.name
  end
  return seats.give(ctx, party, room)
end

local replies = expiring.each_once(ctx, parties, reserve, seats.settle)
for i, party in ipairs(parties) do
  local reply = replies[i]
  if reply[1] == "ok" and reply[3] then
    -- An outcome that layout 1 kept has its fields apart.
    reply = { "ok", table.concat({ "0", reply[3], reply[4], reply[2], reply[5], reply[6] }, text.FIELD) }
  end
  replies[i] = party.hosting and party.hosting.offer and launch.reply(ctx, party.hosting, reply) or reply
end
meta.commit(ctx)
return replies
