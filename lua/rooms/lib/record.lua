-- A room as one string. The Go package internal/rooms/record knows the same layout.
--
-- group    the id of the room's group, in a fixed size (rooms/lib/beat_group.lua)
-- profile  instance, session, region, capacity, phase, private, attribute hashes: from the last report. ITEM and the
--          owner may follow the attribute hashes: a digest of the API key that sent it
-- counts   created, count, connected, availability, players, held, free, stale, mismatch, empty_at, due
-- details  what is mostly only shown, with the attributes (internal/rooms/record/details.go)
-- state    JSON for what few rooms have, or ""
-- roster   the players of the last report that listed them, each followed by ITEM
-- holds    seats that usher gave (seats/lib/holds.lua), or ""
--
-- Each field of profile and counts is followed by FIELD, and the next three parts by PART. Fields
-- stay strings until a rule needs a number. "" is false, and a number that is not set.
local beat_group = require("rooms.lib.beat_group")
local keys = require("lib.keys")
local text = require("lib.text")
local writes = require("lib.writes")

local record = {}

local FIELD, PART, ID_SIZE = text.FIELD, text.PART, beat_group.ID_SIZE
local find, match, sub = string.find, string.match, string.sub

local function fields(count)
  return string.rep("([^\31]*)\31", count)
end
local PROFILE_FIELDS = fields(6) .. "([^\30\31]*)\30?([^\31]*)\31"
local PROFILE = "^" .. PROFILE_FIELDS
local HEAD = "^(" .. PROFILE_FIELDS .. ")" .. fields(11) .. "()"

-- Returns what the beats hash has for some rooms, given their records, where false is no room.
function record.read_last_seen(names, stored)
  local seen_fields = {}
  for i = 1, #names do
    seen_fields[i] = stored[i] and beat_group.field(names[i], sub(stored[i], 1, ID_SIZE)) or ""
  end
  return writes.read_many(keys.beats, seen_fields)
end

function record.decode(name, stored)
  -- stylua: ignore
  local profile, instance, session, region, capacity, phase, private, hashes, owner,
    created, count, connected, availability, players, held, free, stale, mismatch, empty_at, due, from =
    match(stored, HEAD, ID_SIZE + 1)
  local state_at = find(stored, PART, from, true)
  local roster_at = find(stored, PART, state_at + 1, true)
  local holds_at = find(stored, PART, roster_at + 1, true)
  return {
    name = name,
    group = sub(stored, 1, ID_SIZE),
    profile = profile,
    instance = instance,
    session = session,
    region = region,
    capacity = capacity,
    phase = phase,
    private = private,
    hashes = hashes,
    owner = owner,
    created = created,
    count = count,
    connected = connected,
    availability = availability,
    players = players,
    held = held,
    free = free,
    stale = stale,
    mismatch = mismatch,
    empty_at = empty_at,
    due = due,
    details = sub(stored, from, state_at - 1),
    state = roster_at > state_at + 1 and cjson.decode(sub(stored, state_at + 1, roster_at - 1)),
    roster = sub(stored, roster_at + 1, holds_at - 1),
    holds = sub(stored, holds_at + 1),
  }
end

local BLANK_PROFILE = beat_group.NONE .. string.rep(FIELD, 7)
local BLANK_REST = string.rep(FIELD, 4) .. string.rep("0" .. FIELD, 3) .. string.rep(FIELD, 4) .. string.rep(PART, 3)

-- Returns a room that has had no report yet.
function record.new(name, now)
  return record.decode(name, BLANK_PROFILE .. now .. BLANK_REST)
end

-- Joins instance, session, region, capacity, phase, private and attribute hashes.
function record.profile(...)
  return table.concat({ ... }, FIELD) .. FIELD
end

-- Returns instance, session, region, capacity, phase, private, attribute hashes and owner.
function record.split_profile(profile)
  return match(profile, PROFILE)
end

-- Gives a room the profile of a report. A report with no session leaves the room's as it is.
function record.set_profile(room, profile)
  local session
  room.instance, session, room.region, room.capacity, room.phase, room.private, room.hashes, room.owner =
    match(profile, PROFILE)
  if session == "" then
    profile = room.instance .. FIELD .. room.session .. sub(profile, #room.instance + 2)
  else
    room.session = session
  end
  room.profile = profile
end

function record.set_hashes(room, hashes)
  local tail = room.owner ~= "" and hashes .. text.ITEM .. room.owner or hashes
  room.hashes = hashes
  room.profile = record.profile(room.instance, room.session, room.region, room.capacity, room.phase, room.private, tail)
end

local function encode(prefix, room, roster, holds)
  -- stylua: ignore
  return prefix .. room.group .. room.profile
    .. room.created .. FIELD .. room.count .. FIELD .. room.connected .. FIELD
    .. room.availability .. FIELD .. room.players .. FIELD .. room.held .. FIELD .. room.free .. FIELD
    .. room.stale .. FIELD .. room.mismatch .. FIELD .. room.empty_at .. FIELD .. room.due .. FIELD
    .. room.details .. PART .. (room.state and next(room.state) and cjson.encode(room.state) or "") .. PART
    .. roster .. PART .. holds
end

function record.encode(room)
  return encode("", room, room.roster, room.holds)
end

-- Returns the record less what it has for each player, which is all that Go needs to show a room, after a prefix.
function record.summary(room, prefix)
  local state = room.state
  if not state then
    return encode(prefix or "", room, "", "")
  end
  local members, data = state.members, state.data
  state.members, state.data = nil, nil
  local summary = encode(prefix or "", room, "", "")
  state.members, state.data = members, data
  return summary
end

-- Splits a report's counts: its player_count or "", and the number of players listed or "", each
-- followed by FIELD as in the counts; then "1" if it has keep_seats; and then its teams (seats/lib/teams.lua).
function record.split_counts(counts)
  return match(counts, "^(%d*)\31(%d*)\31(1?)(.*)")
end

local CREATED_SIZE = 14
local byte, PART_BYTE = string.byte, string.byte(PART)

-- Returns a stored record with a report's roster and details, if no rule reads what differs: the group, the
-- profile and the counts are the same, and the room has no state and no holds. Also returns
-- where the roster starts in the old record, which it fills but for the last byte.
function record.with_report(stored, id, profile, counts, roster, details)
  local counts_at = ID_SIZE + #profile + CREATED_SIZE + 1
  if
    not stored
    or find(stored, id, 1, true) ~= 1
    or find(stored, profile, ID_SIZE + 1, true) ~= ID_SIZE + 1
    or find(stored, counts, counts_at, true) ~= counts_at
    or byte(stored, -1) ~= PART_BYTE
  then
    return nil
  end
  -- A room in a group is not stale and has no mismatch. Only empty_at and due follow those two.
  local _, from = find(stored, "^%d*\31%d*\31.", find(stored, "\31\31\31", counts_at + #counts, true) + 3)
  local state_at = find(stored, PART, from, true) + 1
  if byte(stored, state_at) ~= PART_BYTE then
    return nil
  end
  return sub(stored, 1, from - 1) .. details .. "\29\29" .. roster .. PART, state_at + 1
end

return record
