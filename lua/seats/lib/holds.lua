-- The seats that usher has given in a room, and their tickets.
--
-- They are stored as: held, admitted and the soonest deadline; then for each player ITEM, the player
-- and the fields below. One is found without reading the rest, and a new one is only appended.
--
-- seat         "held" or "admitted". For a player whom the server lists, and who is counted there,
--              "connected"; or "rejoining" when they were given a ticket while connected, which
--              keeps their seat if the server drops the old connection before it lists the new
-- deadline     when the entry ends; NEVER in a hosted room that is starting, and where nobody can tell
--              usher that the player has left
-- token        the secret of the ticket with the ticket's own deadline, or ""
-- used         the operation that redeemed the ticket, or ""
-- reservation  the operation that gave the ticket, or ""
local events = require("lib.events")
local player_index = require("seats.lib.player_index")
local text = require("lib.text")

local NEVER = 9999999999999

local holds = { NEVER = NEVER }

local FIELD, ITEM = text.FIELD, text.ITEM
local find, match = string.find, string.match
local digits, numbers = text.digits, text.numbers
local HEADER = "^(%d+)\31(%d+)\31(%d+)()"
local ENTRY = "^\30([^\31]*)\31(%l+)\31(%d+)\31([^\31]*)\31([^\31]*)\31([^\30]*)()"

-- Returns the counts of a room that has holds, with the changes that are not in its text yet.
local function counts_of(room)
  if not room.hold_state then
    local held, admitted, soonest, from = match(room.holds, HEADER)
    room.hold_state = {
      held = numbers[held or "0"],
      admitted = numbers[admitted or "0"],
      soonest = soonest and numbers[soonest] or NEVER,
      from = from or 1,
      changes = {},
      rewrite = false,
    }
  end
  return room.hold_state
end

local function parse(stored, at)
  local player, seat, deadline, token, used, reservation, after = match(stored, ENTRY, at)
  return { seat = seat, deadline = numbers[deadline], token = token, used = used, reservation = reservation },
    player,
    after
end

function holds.any(room)
  return room.holds ~= "" or room.hold_state ~= nil
end

-- Returns a player's entry, which must not be changed in place.
function holds.get(room, player)
  local hold = room.hold_state and room.hold_state.changes[player]
  if hold == nil and room.holds ~= "" then
    local at = find(room.holds, ITEM .. player .. FIELD, 1, true)
    hold = at and parse(room.holds, at)
  end
  return hold
end

-- Returns every entry, by player.
function holds.all(room)
  local all = {}
  if holds.any(room) then
    local counts = counts_of(room)
    local at = counts.from
    while at <= #room.holds do
      local hold, player, after = parse(room.holds, at)
      all[player], at = hold, after
    end
    for player, hold in pairs(counts.changes) do
      all[player] = hold or nil
    end
  end
  return all
end

-- Returns the seat of each player who takes one: "held", "admitted" or "connected".
function holds.seats(room)
  local seats, changes = {}, room.hold_state and room.hold_state.changes or {}
  for player, seat in string.gmatch(room.holds, "\30([^\31]*)\31(%l+)") do
    if changes[player] == nil and (seat == "held" or seat == "admitted") then
      seats[player] = seat
    end
  end
  for player, hold in pairs(changes) do
    if hold and (hold.seat == "held" or hold.seat == "admitted") then
      seats[player] = hold.seat
    end
  end
  for player in string.gmatch(room.roster, "([^\30]*)\30") do
    seats[player] = "connected"
  end
  return seats
end

-- Returns an entry with the same ticket, and another seat and deadline.
function holds.changed(hold, seat, deadline)
  return { seat = seat, deadline = deadline, token = hold.token, used = hold.used, reservation = hold.reservation }
end

local function count(counts, hold, change)
  if hold and (hold.seat == "held" or hold.seat == "admitted") then
    counts[hold.seat] = counts[hold.seat] + change
  end
end

-- Replaces a player's entry, which is old, with another or with none.
function holds.set(ctx, room, player, old, new)
  local counts = counts_of(room)
  count(counts, old, -1)
  count(counts, new, 1)
  counts.changes[player] = new or false
  counts.rewrite = counts.rewrite or old and true
  if new then
    counts.soonest = math.min(counts.soonest, new.deadline)
    if not old then
      player_index.set(ctx, room.name, player, true)
    end
  elseif not text.lists(room.roster, player) then
    player_index.set(ctx, room.name, player, false)
  end
end

-- Returns the numbers of held and admitted seats, and a time at or before the soonest deadline.
function holds.counts(room)
  if not holds.any(room) then
    return 0, 0, nil
  end
  local counts = counts_of(room)
  return counts.held, counts.admitted, counts.soonest < NEVER and counts.soonest or nil
end

-- Reports whether a room's server has ever said who or how many are inside.
function holds.are_counted(room)
  return room.count ~= "" or room.connected ~= ""
end

-- Reports whether nobody checks a room's tickets or sees its players come, so that a reserved seat
-- counts as admitted.
function holds.are_unseen(room)
  local state = room.state
  return state and (state.keep_seats or state.hosted and state.hosted.ready and not state.hosted.sdk)
end

-- Has the seats that are held count as admitted, until they are freed.
function holds.keep(ctx, room)
  for player, hold in pairs(holds.all(room)) do
    if hold.seat == "held" then
      holds.set(ctx, room, player, hold, holds.changed(hold, "admitted", NEVER))
    end
  end
end

-- Ends the entries that only lasted because the room's server did not count its players. A seat that was
-- kept may be new, and its player still on the way, so it gets the time of an admitted one.
function holds.end_uncounted(ctx, room, were_kept)
  for player, hold in pairs(holds.all(room)) do
    if hold.deadline == NEVER then
      local rest = were_kept and holds.changed(hold, hold.seat, ctx.now + ctx.settings.admit_ms) or nil
      holds.set(ctx, room, player, hold, rest)
    end
  end
end

-- Ends the entries whose deadline is at or before a time, or all. Returns when the last seat among
-- them ended, if there was one. An admitted seat lasts until the server counts its players.
function holds.expire(ctx, room, at)
  if not holds.any(room) or at and counts_of(room).soonest > at then
    return nil
  end
  local soonest, freed_at = NEVER, nil
  for player, hold in pairs(holds.all(room)) do
    if at and hold.deadline > at then
      soonest = math.min(soonest, hold.deadline)
    elseif at and hold.seat == "admitted" and not holds.are_counted(room) then
      holds.set(ctx, room, player, hold, holds.changed(hold, "admitted", NEVER))
    else
      holds.set(ctx, room, player, hold, nil)
      if hold.seat == "held" or hold.seat == "admitted" then
        freed_at = math.max(freed_at or 0, hold.deadline)
        -- A server that only counts cannot show that an admitted player has come.
        if at and (hold.seat == "held" or room.connected ~= "" or holds.are_unseen(room)) then
          events.player(ctx, "seat.expired", room, player, hold.seat)
        end
      end
    end
  end
  room.hold_state.soonest = soonest
  return freed_at
end

-- Brings the room's text up to date.
function holds.save(room)
  local counts = room.hold_state
  if not counts then
    return
  end
  local entries, size = {}, 0
  for player, h in pairs(counts.rewrite and holds.all(room) or counts.changes) do
    size = size + 1
    -- stylua: ignore
    entries[size] = ITEM .. player .. FIELD .. h.seat .. FIELD .. digits[h.deadline] .. FIELD .. h.token .. FIELD
      .. h.used .. FIELD .. h.reservation
  end
  local body = (counts.rewrite and "" or string.sub(room.holds, counts.from)) .. text.join(entries, "")
  room.holds = body ~= ""
      and digits[counts.held] .. FIELD .. digits[counts.admitted] .. FIELD .. digits[counts.soonest] .. body
    or ""
  room.hold_state = nil
end

return holds
