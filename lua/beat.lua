-- Takes whole reports: those that are new or changed, or whose room must be told something.
--
-- KEYS   the fleet's keys (lib/keys.lua)
-- ARGV   for each report: name, digest, seq (lib/stamp.lua), profile (lib/record.lua), player_count
--        or "", the number of players listed or "", the roster, and the details (for "ended", the
--        result)
-- Reply  1 when the fleet exists, else 0; then notes: the report's position from 0, and either "error", code and
--        message, or a command's name and arguments
-- Twice  the second run finds each room as reported
local args = require("lib.args")
local commands = require("lib.commands")
local deadlines = require("lib.deadlines")
local events = require("lib.events")
local fleet = require("lib.fleet")
local keys = require("lib.keys")
local meta = require("lib.meta")
local record = require("lib.record")
local rooms = require("lib.rooms")
local roster = require("lib.roster")
local stamp = require("lib.stamp")
local writes = require("lib.writes")

local ARGV = ARGV
local REPORT_SIZE = 8
local now, fresh_from = tostring(args.now), stamp.fresh_from(args.now, fleet.settings.stale_after_ms)
local reply = { 0 }
local position = 0

local function note(...)
  reply[#reply + 1] = { position, ... }
end

local reaped = false

-- Reports whether the fleet is at max_rooms, not counting rooms that only wait for the reaper.
local function fleet_is_full()
  local limit = fleet.settings.max_rooms
  if limit > 0 and meta.total("rooms") >= limit and not reaped then
    reaped = true
    rooms.commit()
    deadlines.reap_stale(50)
    deadlines.reap_fresh(50)
  end
  return limit > 0 and meta.total("rooms") >= limit
end

-- Takes the end of a session that is not the room's. Its first beat may yet arrive, and its result
-- must still reach the matchmaker.
local function end_unknown(name, instance, session, result)
  if session ~= "" then
    rooms.end_session(name, session, "ended")
    if result ~= "" then
      events.room("room.removed", { name = name, instance = instance, session = session }, "reason", "ended", "result", result)
    end
  end
end

-- Returns the room for a report whose instance or session is not that of the room of its name, if
-- the report may make one.
local function begin(room, name, profile, result)
  local instance, session, _, _, phase = record.split_profile(profile)
  local over = rooms.session_end(name, session)
  if over then
    if phase ~= "ended" then
      rooms.end_session(name, session, over)
      note("close", over)
    end
  elseif room and room.instance ~= instance and room.stale == "" then
    note("error", "room_owned_by_other_instance", "instance " .. cjson.encode(room.instance) .. " holds this room")
  elseif phase == "ended" then
    if not (room and room.session == session) then
      end_unknown(name, instance, session, result)
    end
  elseif not room and fleet_is_full() then
    note("error", "too_many_rooms", "the fleet has reached its max_rooms of " .. fleet.settings.max_rooms)
  else
    if room then
      -- A session that moves to another instance lives on.
      rooms.remove(room, room.session == session and session ~= "" and "silent" or "replaced")
    end
    return rooms.create(name, profile)
  end
  return nil
end

local function is_same_room(room, profile)
  if room.profile == profile then
    return true
  end
  local instance, session = record.split_profile(profile)
  return instance == room.instance and (session == "" or session == room.session)
end

local function take(name, digest, seq, profile, count, listed, players, details)
  local room = deadlines.open(name)
  if not room or not is_same_room(room, profile) then
    room = begin(room, name, profile, details)
    if not room then
      return
    end
  elseif room.stale ~= "" then
    room.stale = ""
    rooms.watch(room, args.now)
  elseif stamp.is_older(seq, room.beat) then
    return
  end

  if room.profile ~= profile then
    record.set_profile(room, profile)
  end
  if room.phase == "ended" then
    rooms.remove(room, "ended", details)
    return
  end
  if listed ~= "" or count == "" then
    roster.replace(room, players)
    room.connected = listed ~= "" and listed or room.connected ~= "" and "0" or ""
  end
  room.count, room.details, room.digest, room.beat = count, details, digest, now .. seq
  rooms.update(room)

  local pending = commands.pending(room)
  if pending then
    room.digest = stamp.NO_DIGEST
    for _, command in ipairs(pending) do
      note(unpack(command))
    end
  end
end

-- Takes a report that can change nothing but a fresh room's roster and details, and reports whether
-- it was one.
local function take_quickly(stored, field, beat, name, digest, seq, profile, count, listed, players, details)
  if not stored or beat < fresh_from or stamp.is_older(seq, beat) then
    return false
  end
  local spliced, before = record.splice(stored, now, digest, profile, count, listed, players, details)
  if not spliced or not rooms.put(name, spliced, field, digest, now .. seq) then
    return false
  end
  roster.reindex(name, before, players)
  return true
end

local names, others = {}, {}
for i = 1, (#ARGV - args.FIRST + 1) / REPORT_SIZE do
  names[i] = ARGV[args.FIRST + (i - 1) * REPORT_SIZE]
end
local stored = writes.read_many(keys.rooms, names)
local stamps, fields = rooms.read_stamps(names, stored)

local function report(i)
  return unpack(ARGV, args.FIRST + (i - 1) * REPORT_SIZE, args.FIRST + i * REPORT_SIZE - 1)
end
for i = 1, #names do
  if not take_quickly(stored[i], fields[i], stamps[i], report(i)) then
    rooms.offer(names[i], stored[i], stamps[i])
    others[#others + 1] = i
  end
end
for _, i in ipairs(others) do
  position = i - 1
  take(report(i))
end
rooms.commit()
reply[1] = fleet.exists and 1 or 0
return reply
