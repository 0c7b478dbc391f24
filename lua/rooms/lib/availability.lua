-- Counts a room's seats and says whether players can be placed in it.
local holds = require("seats.lib.holds")
local teams = require("seats.lib.teams")
local text = require("lib.text")
local timers = require("rooms.lib.timers")

local availability = {}

local digits, numbers = text.digits, text.numbers

-- Counts the seats, and returns the soonest deadline among them.
local function count_seats(room, emptied_at)
  local held, admitted, soonest = holds.counts(room)
  local connected = room.connected ~= "" and numbers[room.connected] or 0
  local count = room.count ~= "" and numbers[room.count] or connected
  local players = (count > connected and count or connected) + admitted
  local free = numbers[room.capacity] - players - held
  room.empty_at = players + held > 0 and "" or room.empty_at ~= "" and room.empty_at or digits[emptied_at]
  if room.state and room.state.teams then
    players, held, free = teams.count(room, players, held)
  end
  room.players, room.held, room.free = digits[players], digits[held], digits[free > 0 and free or 0]

  room.mismatch = room.connected ~= "" and count ~= connected and "1" or ""
  if room.state then
    for _, status in pairs(room.state.removed or {}) do
      room.mismatch = status == "listed" and "1" or room.mismatch
    end
  end
  return soonest
end

-- Returns the part of the free index that has the hosted rooms of a version. Those of the current one
-- stand with the external rooms, under no prefix.
function availability.prefix(ctx, version)
  local current = ctx.meta.current
  return version and current and tostring(version) ~= current and "@" .. version .. ":" or nil
end

-- Returns a room's version prefix, or "".
function availability.prefix_of(room)
  return room.state and room.state.hosted and room.state.hosted.shelf or ""
end

-- Applies a room's deadlines up to a time, and brings its counts up to date with the rest of it.
function availability.judge(ctx, room, now)
  local seat_due = count_seats(room, holds.expire(ctx, room, now) or now)
  local due = timers.apply(ctx, room, now)

  local phase, state = room.phase, room.state
  if phase == "closing" or state and state.closing then
    room.availability = "session_closing"
    holds.expire(ctx, room)
    seat_due = count_seats(room, now)
    due = timers.closes_unseen(room) and now or timers.apply(ctx, room, now)
  elseif phase == "self_closed" then
    room.availability = "self_closed"
  elseif phase == "draining" or state and state.drain then
    room.availability = "draining"
  else
    room.availability = room.free ~= "0" and "open" or "full"
  end

  if state and state.hosted then
    state.hosted.shelf = availability.prefix(ctx, state.hosted.version)
  end
  due = due and seat_due and math.min(due, seat_due) or due or seat_due
  room.due = due and digits[due] or ""
end

-- Reports whether a search may find the room.
function availability.is_offered(room)
  return room.availability == "open" and room.stale == "" and room.private == ""
end

-- Returns the size of the largest party that a search may seat in the room when it names no team, or false.
function availability.largest_party(room)
  local list = room.state and room.state.teams
  return availability.is_offered(room) and (list and digits[teams.most(list, "free")] or room.free)
end

-- A room that its server has closed still takes spectators, and those who fill a gap by name. A drain stops them too.
local function takes_new_players(room, even_if_self_closed)
  local now = room.availability
  return now == "open"
    or now == "full"
    or even_if_self_closed and now == "self_closed" and not (room.state and room.state.drain)
end

-- As is_offered, for a search that may name teams.
function availability.is_offered_to(room, wanted_teams)
  if wanted_teams then
    return room.stale == "" and room.private == "" and takes_new_players(room, true)
  end
  return availability.is_offered(room)
end

-- Returns what a search may find in the room: a team's name or "" for any, a space, its free seats and a comma, for
-- each.
function availability.offers(room)
  local largest = availability.largest_party(room)
  local offers, list = largest and " " .. largest .. "," or "", room.state and room.state.teams
  for _, team in ipairs(list and availability.is_offered_to(room, true) and list or {}) do
    if team.free > 0 and (team.spectators or largest) then
      offers = offers .. team.name .. " " .. digits[team.free] .. ","
    end
  end
  return offers
end

-- Returns why a room takes no party that needs so many new seats, however many are free; or nothing.
function availability.refusal(room, needed, even_if_self_closed)
  if room.availability == "session_closing" or needed > 0 and not takes_new_players(room, even_if_self_closed) then
    local is_drained = even_if_self_closed and room.availability == "self_closed"
    return {
      "room_closed",
      "room " .. room.name .. " takes no new players: it is " .. (is_drained and "draining" or room.availability),
    }
  elseif room.stale ~= "" then
    return { "room_stale", "the server of room " .. room.name .. " has gone silent" }
  end
  return nil
end

return availability
