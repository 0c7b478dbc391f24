-- Counts a room's seats and says whether players can be placed in it.
local holds = require("seats.lib.holds")
local roster = require("rooms.lib.roster")
local text = require("lib.text")
local timers = require("rooms.lib.timers")

local placement = {}

local digits, numbers = text.digits, text.numbers

-- Counts the seats, and returns the soonest deadline among them.
local function count_seats(room, emptied_at)
  local held, admitted, soonest = holds.counts(room)
  local connected = room.connected ~= "" and numbers[room.connected] or 0
  local count = room.count ~= "" and numbers[room.count] or connected
  local players = (count > connected and count or connected) + admitted
  local free = numbers[room.capacity] - players - held
  room.players, room.held, room.free = digits[players], digits[held], digits[free > 0 and free or 0]
  room.empty_at = players + held > 0 and "" or room.empty_at ~= "" and room.empty_at or digits[emptied_at]

  room.mismatch = room.connected ~= "" and count ~= connected and "1" or ""
  if room.marks then
    for _, state in pairs(roster.removed(room)) do
      room.mismatch = state == "listed" and "1" or room.mismatch
    end
  end
  return soonest
end

-- Returns the part of the free index that has the hosted rooms of a version. Those of the current one
-- stand with the external rooms, on no shelf.
function placement.shelf(ctx, version)
  local current = ctx.meta.current
  return version and current and tostring(version) ~= current and "@" .. version .. ":" or nil
end

-- Returns the shelf that a room is on, or "".
function placement.shelf_of(room)
  return room.marks and room.marks.hosted and room.marks.hosted.shelf or ""
end

-- Applies a room's deadlines up to a time, and brings its tally up to date with the rest of it.
function placement.judge(ctx, room, now)
  local seat_due = count_seats(room, holds.expire(ctx, room, now) or now)
  local due = timers.apply(ctx, room, now)

  local phase, marks = room.phase, room.marks
  if phase == "closing" or marks and marks.closing then
    room.placement = "session_closing"
    holds.expire(ctx, room)
    seat_due = count_seats(room, now)
    due = timers.closes_unseen(room) and now or timers.apply(ctx, room, now)
  elseif phase == "self_closed" then
    room.placement = "self_closed"
  elseif phase == "draining" or marks and marks.drain then
    room.placement = "draining"
  else
    room.placement = room.free ~= "0" and "open" or "full"
  end

  if marks and marks.hosted then
    marks.hosted.shelf = placement.shelf(ctx, marks.hosted.version)
  end
  due = due and seat_due and math.min(due, seat_due) or due or seat_due
  room.due = due and digits[due] or ""
end

-- Reports whether a search may find the room.
function placement.is_offered(room)
  return room.placement == "open" and room.stale == "" and room.private == ""
end

return placement
