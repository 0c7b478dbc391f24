-- What a report does to its room.
local args = require("lib.args")
local commands = require("lib.commands")
local deadlines = require("lib.deadlines")
local events = require("lib.events")
local fleet = require("lib.fleet")
local meta = require("lib.meta")
local record = require("lib.record")
local rooms = require("lib.rooms")
local roster = require("lib.roster")
local stamp = require("lib.stamp")
local text = require("lib.text")

local reports = {}

local now = tostring(args.now)
local note

local reaped = false

-- Reports whether the fleet is at max_rooms, not counting rooms that only wait for the reaper.
local function fleet_is_full()
  local limit = fleet.settings.max_rooms
  if limit > 0 and meta.total("rooms") >= limit and not reaped then
    reaped = true
    rooms.commit()
    deadlines.reap(50)
  end
  return limit > 0 and meta.total("rooms") >= limit
end

-- Takes the end of a session that is not the room's. Its first beat may yet arrive, and its result
-- must still reach the matchmaker.
local function end_unknown(name, instance, session, result)
  if session ~= "" then
    rooms.end_session(name, session, "ended")
    if result ~= "" then
      events.room(
        "room.removed",
        { name = name, instance = instance, session = session },
        "reason",
        "ended",
        "result",
        result
      )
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
    note("error", "room_owned_by_other_instance", "instance " .. text.quote(room.instance) .. " holds this room")
  elseif phase == "ended" then
    if not (room and room.session == session) then
      end_unknown(name, instance, session, result)
    end
  elseif room and session ~= "" and room.session == session and room.marks and room.marks.closing then
    note("close", room.marks.closing)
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

-- Takes one report. on_note is called with "error", a code and a message, or with each command.
function reports.take(on_note, name, digest, seq, profile, count, listed, players, details)
  note = on_note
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

  local pending = commands.send(room)
  for i = 1, pending and #pending or 0 do
    note(unpack(pending[i]))
  end
end

return reports
