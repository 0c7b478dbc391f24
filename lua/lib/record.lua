-- A room as one string. registry/record.go reads the same layout, and writes the profile.
--
-- profile  instance, session, region, capacity, phase, private, terms: from the last report
-- tally    created, count, connected, placement, players, held, free, stale, mismatch, empty_at, due
-- details  studio state, attributes and connect, which only Go reads
-- marks    JSON for what few rooms have, or ""
-- roster   the players of the last report that listed them, each followed by ITEM
-- holds    seats that usher gave, or ""
--
-- Each field of profile and tally is followed by FIELD, and the next three parts by PART. Fields
-- stay strings until a rule needs a number. "" is false, and a number that is not set.
local text = require("lib.text")

local record = {}

local FIELD, PART = text.FIELD, text.PART
local find, match, sub = string.find, string.match, string.sub

local function fields(count)
  return string.rep("([^\31]*)\31", count)
end
local PROFILE = "^" .. fields(7)
local HEAD = "^(" .. fields(7) .. ")" .. fields(11) .. "()"

function record.decode(name, stored)
  -- stylua: ignore
  local profile, instance, session, region, capacity, phase, private, terms,
    created, count, connected, placement, players, held, free, stale, mismatch, empty_at, due, from =
    match(stored, HEAD)
  local marks_at = find(stored, PART, from, true)
  local roster_at = find(stored, PART, marks_at + 1, true)
  local holds_at = find(stored, PART, roster_at + 1, true)
  return {
    name = name,
    profile = profile,
    instance = instance,
    session = session,
    region = region,
    capacity = capacity,
    phase = phase,
    private = private,
    terms = terms,
    created = created,
    count = count,
    connected = connected,
    placement = placement,
    players = players,
    held = held,
    free = free,
    stale = stale,
    mismatch = mismatch,
    empty_at = empty_at,
    due = due,
    details = sub(stored, from, marks_at - 1),
    marks = roster_at > marks_at + 1 and cjson.decode(sub(stored, marks_at + 1, roster_at - 1)),
    roster = sub(stored, roster_at + 1, holds_at - 1),
    holds = sub(stored, holds_at + 1),
  }
end

-- Returns a room that has had no report yet.
function record.new(name, now)
  return record.decode(name, string.rep(FIELD, 7) .. now .. "\31\31\31\0310\0310\0310\31\31\31\31\31\29\29\29")
end

-- Returns instance, session, region, capacity, phase, private and terms.
function record.split_profile(profile)
  return match(profile, PROFILE)
end

-- Gives a room the profile of a report. A report with no session leaves the room's as it is.
function record.set_profile(room, profile)
  local session
  room.instance, session, room.region, room.capacity, room.phase, room.private, room.terms = match(profile, PROFILE)
  if session == "" then
    profile = room.instance .. FIELD .. room.session .. sub(profile, #room.instance + 2)
  else
    room.session = session
  end
  room.profile = profile
end

-- Returns the record up to and with its marks, which is all that Go needs to show a room.
function record.summary(room)
  -- stylua: ignore
  return room.profile .. room.created .. FIELD .. room.count .. FIELD .. room.connected .. FIELD
    .. room.placement .. FIELD .. room.players .. FIELD .. room.held .. FIELD .. room.free .. FIELD
    .. room.stale .. FIELD .. room.mismatch .. FIELD .. room.empty_at .. FIELD .. room.due .. FIELD
    .. room.details .. PART .. (room.marks and next(room.marks) and cjson.encode(room.marks) or "") .. PART
end

function record.encode(room)
  return record.summary(room) .. room.roster .. PART .. room.holds
end

-- Returns the instance and the summary of a stored record, without decoding the rest.
function record.peek(stored)
  local instance_end = find(stored, FIELD, 1, true)
  local summary_end = find(stored, PART, find(stored, PART, instance_end, true) + 1, true)
  return sub(stored, 1, instance_end - 1), sub(stored, 1, summary_end)
end

return record
