-- What a report does to its room.
local args = require("lib.args")
local commands = require("lib.commands")
local deadlines = require("lib.deadlines")
local events = require("lib.events")
local fleet = require("lib.fleet")
local record = require("lib.record")
local rooms = require("lib.rooms")
local roster = require("lib.roster")
local sessions = require("lib.sessions")
local stamp = require("lib.stamp")
local text = require("lib.text")

local reports = {}

local now = tostring(args.now)
local note

-- The form of a hosted process's id (internal/record/hosted.go).
local PROCESS_ID = "^proc_" .. string.rep("%x", 16) .. "$"

local function hosting()
  return require("lib.hosted_reports")
end

-- Takes the end of a session that is not the room's. Its first beat may yet arrive, and its result
-- must still reach the matchmaker.
local function end_unknown(name, instance, session, result)
  if session ~= "" then
    sessions.finish(name, session, "ended")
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
  if string.find(instance, PROCESS_ID) then
    return hosting().stray(note, room, name, instance, session, phase == "ended" or phase == "suspended")
  end
  local over = sessions.ending(name, session)
  if over then
    if phase ~= "ended" then
      sessions.finish(name, session, over)
      note("close", over)
    end
  elseif fleet.meta.hosting and hosting().has_name(room, name) then
    note("error", "room_owned_by_other_instance", "a hosted room has this name")
  elseif room and room.instance ~= instance and room.stale == "" then
    note("error", "room_owned_by_other_instance", "instance " .. text.quote(room.instance) .. " holds this room")
  elseif phase == "ended" then
    if not (room and room.session == session) then
      end_unknown(name, instance, session, result)
    end
  elseif room and session ~= "" and room.session == session and room.marks and room.marks.closing then
    note("close", room.marks.closing)
  elseif not room and deadlines.refusal_of_new_room() then
    note("error", unpack(deadlines.refusal_of_new_room()))
  else
    if room then
      -- A session that moves to another instance lives on.
      rooms.remove(room, room.session == session and session ~= "" and "silent" or "replaced")
    elseif fleet.meta.hosting then
      hosting().free_name(name)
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
function reports.take(on_note, name, seq, profile, counts, players, details)
  note = on_note
  local room = deadlines.open(name)
  if not room or not is_same_room(room, profile) then
    room = begin(room, name, profile, details)
    if not room then
      return
    end
  else
    rooms.step_off(room)
    if room.stale == "" and stamp.is_older(seq, room.beat) then
      return
    end
    room.stale = ""
  end

  local is_hosted = room.marks and room.marks.hosted
  local phase = is_hosted and select(5, record.split_profile(profile))
  if not is_hosted and room.profile ~= profile then
    record.set_profile(room, profile)
  end
  if (phase or room.phase) == "ended" then
    rooms.remove(room, "ended", details)
    return
  elseif phase == "suspended" then
    hosting().suspend(room)
    return
  end
  local count, listed = record.split_counts(counts)
  if listed ~= "" or count == "" then
    roster.replace(room, players)
    room.connected = listed ~= "" and listed or room.connected ~= "" and "0" or ""
  end
  room.count, room.details, room.beat, room.may_board = count, details, now .. seq, true
  if is_hosted then
    hosting().take(room, profile, details)
  end
  rooms.update(room)

  local pending = commands.send(room)
  for i = 1, pending and #pending or 0 do
    note(unpack(pending[i]))
  end
end

return reports
