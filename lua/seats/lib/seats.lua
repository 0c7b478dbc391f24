-- Gives a party its seats in a room.
local availability = require("rooms.lib.availability")
local deadlines = require("rooms.lib.deadlines")
local holds = require("seats.lib.holds")
local kicks = require("seats.lib.kicks")
local rooms = require("rooms.lib.rooms")
local roster = require("rooms.lib.roster")
local seat_data = require("seats.lib.seat_data")
local team_choice = require("seats.lib.team_choice")
local teams = require("seats.lib.teams")
local text = require("lib.text")

local seats = { SECRET_SIZE = 16 }

-- A party has: id, players, secrets (one for each player's ticket), data, teams, allow_closed, and known, which
-- gives the rooms that know any of the players as a list and by name. With in_many, that is only some of them.
local function seat_of(ctx, party, room, player)
  -- The player index is as it was when the call began. So it lacks the removals of a room that was
  -- suspended then, and the admitted seats that this call has given. Both are in rooms that have state.
  if party.known[room.name] or room.state or party.in_many then
    return roster.seat(ctx, room, player)
  end
  return nil
end

-- Returns why a room cannot take a party, as a reply. Or nothing when it can, and party.team is then the team there, or
-- false.
function seats.refusal(ctx, party, room)
  local needed, seats_had = 0, (party.teams or room.state and room.state.teams) and {}
  for i = 1, #party.players do
    local player = party.players[i]
    local seat = seat_of(ctx, party, room, player)
    if seat == "removed" then
      return { "removed_from_room", "player " .. text.quote(player) .. " was removed from room " .. room.name }
    elseif seats_had then
      seats_had[i] = seat or false
    end
    needed = needed + (seat and 0 or 1)
  end
  if party.team then
    party.team = false
  end
  if seats_had then
    return team_choice.refusal(party, room, seats_had, needed)
  end
  local refusal = availability.refusal(room, needed, party.allow_closed)
  if not refusal and needed > text.numbers[room.free] then
    return { "room_full", "room " .. room.name .. " has " .. room.free .. " free seats of " .. needed .. " needed" }
  end
  return refusal
end

-- Returns the refusal of a party that has a player inside a room, other than the one that it names; or nothing.
function seats.refusal_of_second_match(ctx, party)
  for _, name in ipairs(party.known) do
    local room = name ~= party.room and deadlines.open(ctx, name)
    for _, player in ipairs(room and party.players or {}) do
      local seat = roster.seat(ctx, room, player)
      if seat == "admitted" or seat == "connected" then
        return { "player_in_match", "player " .. text.quote(player) .. " is " .. seat .. " in room " .. name }
      end
    end
  end
  return nil
end

local function reply(party, later, times, description)
  local FIELD = text.FIELD
  return (party.team and text.ITEM .. party.team or later)
    .. FIELD
    .. party.id
    .. FIELD
    .. party.secrets
    .. FIELD
    .. times
    .. FIELD
    .. description
end

-- Judges the room in which parties were last seated, once for them all, and completes their replies.
-- Each says how many of the room's holds came after its own.
function seats.settle(ctx)
  local seated = ctx.seated
  if seated then
    ctx.seated = nil
    rooms.update(ctx, seated.room)
    local description, later = rooms.describe(ctx, seated.room), 0
    local times = ctx.now_text .. text.FIELD .. text.digits[ctx.now + ctx.settings.hold_ms]
    for i = #seated, 1, -1 do
      local party = seated[i]
      party.reply[2] = reply(party, text.digits[later], times, description)
      later = later + #party.players
    end
  end
end

-- Gives up the party's holds in other rooms.
local function give_up(ctx, party, chosen)
  for i = 1, #party.known do
    local name = party.known[i]
    local room = name ~= chosen.name and deadlines.open(ctx, name)
    for _, player in ipairs(room and party.players or {}) do
      local hold = holds.get(room, player)
      if hold and (hold.seat == "held" or hold.seat == "rejoining" and hold.used == "") then
        holds.set(ctx, room, player, hold, nil)
        rooms.update(ctx, room)
      end
    end
  end
end

-- Gives each player the party's team and their own data. A kick that could only guess who is inside is over.
local function furnish(ctx, party, room)
  local data = party.data ~= "" and text.split(party.data, text.ITEM) or {}
  for i, player in ipairs(party.players) do
    if party.team then
      teams.join(room, player, party.team)
    end
    if (data[i] or "") ~= "" then
      seat_data.set(room, player, data[i])
    end
    if kicks.get(ctx, room, player) ~= "listed" then
      kicks.set(room, player, nil)
    end
  end
end

-- Gives every player a ticket, for the seat that they have or for a new one. Of the room's counts, only free follows
-- at once. Returns the reply, which lacks its text until seats.settle.
function seats.give(ctx, party, room)
  -- In a room with state, a new seat need not be a hold.
  if ctx.seated and (ctx.seated.room ~= room or room.state) then
    seats.settle(ctx)
  end
  local deadline = ctx.now + ctx.settings.hold_ms
  local new_seat, ends, deadline_text = "held", deadline, text.digits[deadline]
  local hosted = room.state and room.state.hosted
  if hosted then
    -- hosting/lib/hosted.lua starts the clock when the room is ready, if its server can see the player come.
    ends, hosted.wanted = hosted.ready and deadline or holds.NEVER, deadline
  end
  if room.state and holds.are_unseen(room) then
    new_seat, ends = "admitted", hosted and hosted.counted and ctx.now + ctx.settings.admit_ms or holds.NEVER
  end
  for i = 1, #party.players do
    local player = party.players[i]
    local seat, hold = seat_of(ctx, party, room, player)
    room.free = seat and room.free or text.digits[text.numbers[room.free] - 1]
    holds.set(ctx, room, player, hold, {
      seat = seat == "connected" and "rejoining" or seat or new_seat,
      deadline = seat and hold and math.max(hold.deadline, ends) or ends,
      token = string.sub(party.secrets, (i - 1) * seats.SECRET_SIZE + 1, i * seats.SECRET_SIZE) .. deadline_text,
      used = "",
      reservation = party.id,
    })
  end
  if room.state or party.data ~= "" then
    furnish(ctx, party, room)
  end
  give_up(ctx, party, room)
  ctx.seated, party.reply = ctx.seated or { room = room }, { "ok", "" }
  ctx.seated[#ctx.seated + 1] = party
  if party.team then
    seats.settle(ctx)
  end
  return party.reply
end

-- Returns the reply again, if an earlier run of this very reservation gave the seats.
function seats.given(ctx, party)
  for i = 1, #party.known do
    local room = deadlines.open(ctx, party.known[i])
    local hold = room and holds.get(room, party.players[1])
    if hold and hold.reservation == party.id then
      party.team = teams.of_player(room, party.players[1]) or false
      local times = ctx.now_text .. text.FIELD .. string.sub(hold.token, seats.SECRET_SIZE + 1)
      return { "ok", reply(party, "0", times, rooms.describe(ctx, room)) }
    end
  end
  return nil
end

return seats
