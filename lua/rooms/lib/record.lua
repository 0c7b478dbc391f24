-- A room as one string. The Go package internal/rooms/record knows the same layout.
--
-- roll     the id of the room's roll, in a fixed size (rooms/lib/roll.lua)
-- profile  instance, session, region, capacity, phase, private, terms: from the last report. ITEM and the
--          owner may follow the terms: a digest of the API key that sent it
-- tally    created, count, connected, placement, players, held, free, stale, mismatch, empty_at, due
-- details  studio state, attributes and connect, which only Go reads
-- marks    JSON for what few rooms have, or ""
-- roster   the players of the last report that listed them, each followed by ITEM
-- holds    seats that usher gave (seats/lib/holds.lua), or ""
--
-- Each field of profile and tally is followed by FIELD, and the next three parts by PART. Fields
-- stay strings until a rule needs a number. "" is false, and a number that is not set.
local keys = require("lib.keys")
local roll = require("rooms.lib.roll")
local text = require("lib.text")
local writes = require("lib.writes")

local record = {}

local FIELD, PART, ID_SIZE = text.FIELD, text.PART, roll.ID_SIZE
local find, match, sub = string.find, string.match, string.sub

local function fields(count)
  return string.rep("([^\31]*)\31", count)
end
local PROFILE_FIELDS = fields(6) .. "([^\30\31]*)\30?([^\31]*)\31"
local PROFILE = "^" .. PROFILE_FIELDS
local HEAD = "^(" .. PROFILE_FIELDS .. ")" .. fields(11) .. "()"

-- Returns what the beats hash has for some rooms, given their records, where false is no room.
function record.read_stamps(names, stored)
  local stamp_fields = {}
  for i = 1, #names do
    stamp_fields[i] = stored[i] and roll.field(names[i], sub(stored[i], 1, ID_SIZE)) or ""
  end
  return writes.read_many(keys.beats, stamp_fields)
end

function record.decode(name, stored)
  -- stylua: ignore
  local profile, instance, session, region, capacity, phase, private, terms, owner,
    created, count, connected, placement, players, held, free, stale, mismatch, empty_at, due, from =
    match(stored, HEAD, ID_SIZE + 1)
  local marks_at = find(stored, PART, from, true)
  local roster_at = find(stored, PART, marks_at + 1, true)
  local holds_at = find(stored, PART, roster_at + 1, true)
  return {
    name = name,
    roll = sub(stored, 1, ID_SIZE),
    profile = profile,
    instance = instance,
    session = session,
    region = region,
    capacity = capacity,
    phase = phase,
    private = private,
    terms = terms,
    owner = owner,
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

local BLANK_PROFILE = roll.NONE .. string.rep(FIELD, 7)
local BLANK_REST = string.rep(FIELD, 4) .. string.rep("0" .. FIELD, 3) .. string.rep(FIELD, 4) .. string.rep(PART, 3)

-- Returns a room that has had no report yet.
function record.new(name, now)
  return record.decode(name, BLANK_PROFILE .. now .. BLANK_REST)
end

-- Joins instance, session, region, capacity, phase, private and terms.
function record.profile(...)
  return table.concat({ ... }, FIELD) .. FIELD
end

-- Returns instance, session, region, capacity, phase, private, terms and owner.
function record.split_profile(profile)
  return match(profile, PROFILE)
end

-- Gives a room the profile of a report. A report with no session leaves the room's as it is.
function record.set_profile(room, profile)
  local session
  room.instance, session, room.region, room.capacity, room.phase, room.private, room.terms, room.owner =
    match(profile, PROFILE)
  if session == "" then
    profile = room.instance .. FIELD .. room.session .. sub(profile, #room.instance + 2)
  else
    room.session = session
  end
  room.profile = profile
end

function record.set_terms(room, terms)
  local tail = room.owner ~= "" and terms .. text.ITEM .. room.owner or terms
  room.terms = terms
  room.profile = record.profile(room.instance, room.session, room.region, room.capacity, room.phase, room.private, tail)
end

local function encode(prefix, room, roster, holds)
  -- stylua: ignore
  return prefix .. room.roll .. room.profile
    .. room.created .. FIELD .. room.count .. FIELD .. room.connected .. FIELD
    .. room.placement .. FIELD .. room.players .. FIELD .. room.held .. FIELD .. room.free .. FIELD
    .. room.stale .. FIELD .. room.mismatch .. FIELD .. room.empty_at .. FIELD .. room.due .. FIELD
    .. room.details .. PART .. (room.marks and next(room.marks) and cjson.encode(room.marks) or "") .. PART
    .. roster .. PART .. holds
end

function record.encode(room)
  return encode("", room, room.roster, room.holds)
end

-- Returns the record less its roster and holds, which is all that Go needs to show a room, after a prefix.
function record.summary(room, prefix)
  return encode(prefix or "", room, "", "")
end

-- Splits a report's counts: its player_count or "", and the number of players listed or "", each
-- followed by FIELD as in the tally; and then "1" if it has keep_seats.
function record.split_counts(counts)
  return match(counts, "^(%d*)\31(%d*)\31(1?)")
end

-- A room on a roll is not stale and has no mismatch. This is its tally after created and the counts.
local CALM_TALLY, CREATED_SIZE = "^%l+_?%l*\31%d+\31%d+\31%d+\31\31\31%d*\31(%d*)\31()", 14
local byte, PART_BYTE = string.byte, string.byte(PART)

-- Puts a report's roster and details into a stored record without decoding it, which is half the
-- work. That is right only when no rule could come out differently: the roll, the profile and the counts
-- are the same, and the room has no marks, no holds and nothing due. Returns the new record and where
-- the roster starts in the old one, which it fills but for the last byte; or nothing.
function record.splice(stored, now, id, profile, counts, roster, details)
  local counts_at = ID_SIZE + #profile + CREATED_SIZE + 1
  if
    not stored
    or sub(stored, 1, ID_SIZE) ~= id
    or find(stored, profile, ID_SIZE + 1, true) ~= ID_SIZE + 1
    or find(stored, counts, counts_at, true) ~= counts_at
    or byte(stored, -1) ~= PART_BYTE
  then
    return nil
  end
  local due, from = match(stored, CALM_TALLY, counts_at + #counts)
  if not due or due ~= "" and due <= now then
    return nil
  end
  local marks_at = find(stored, PART, from, true) + 1
  if byte(stored, marks_at) ~= PART_BYTE then
    return nil
  end
  return sub(stored, 1, from - 1) .. details .. "\29\29" .. roster .. PART, marks_at + 1
end

return record
