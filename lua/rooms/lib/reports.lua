-- What a report does to its room.
local commands = require("rooms.lib.commands")
local deadlines = require("rooms.lib.deadlines")
local events = require("lib.events")
local holds = require("seats.lib.holds")
local last_seen = require("rooms.lib.last_seen")
local record = require("rooms.lib.record")
local rooms = require("rooms.lib.rooms")
local roster = require("rooms.lib.roster")
local sessions = require("rooms.lib.sessions")
local silent_rooms = require("rooms.lib.silent_rooms")
local teams = require("seats.lib.teams")
local text = require("lib.text")
local timers = require("rooms.lib.timers")

local reports = {}

-- The form of a hosted process's id (internal/rooms/record/hosted.go).
local PROCESS_ID = "^proc_" .. string.rep("%x", 16) .. "$"

-- Takes the end of a session that is not the room's. Its first beat may yet arrive, and its result
-- must still reach the matchmaker.
local function end_unknown(ctx, name, instance, session, reason, result)
  silent_rooms.take(ctx, name, session, instance)
  if sessions.confirm(ctx, name, session, instance, reason, result) and result ~= "" then
    local room = { name = name, instance = instance, session = session }
    events.room(ctx, "room.removed", room, "reason", reason, "result", result)
  end
end

-- A fresh room belongs to the key that made it. A program that embeds the registry has no key.
local function is_of_other_key(room, owner)
  return owner ~= room.owner and owner ~= "" and room.owner ~= "" and room.stale == ""
end

-- Returns the room for a report whose key, instance or session is not that of the room of its name, if
-- the report may make one.
local function begin(ctx, note, room, name, profile, result)
  local instance, session, _, _, phase, _, _, owner = record.split_profile(profile)
  if string.find(instance, PROCESS_ID) then
    return require("hosting.lib.hosted_reports").stray(
      ctx,
      note,
      room,
      name,
      instance,
      session,
      phase == "ended" or phase == "suspended"
    )
  end
  local over, unconfirmed = sessions.ending(ctx, name, session, instance)
  if over then
    if phase ~= "ended" then
      sessions.prolong(ctx, name, session, instance)
      note("close", over)
    elseif unconfirmed then
      end_unknown(ctx, name, instance, session, over, result)
    end
  elseif ctx.meta.hosting and require("hosting.lib.hosted_reports").has_name(ctx, room, name) then
    note("error", "room_owned_by_other_instance", "a hosted room has this name")
  elseif room and room.instance ~= instance and room.stale == "" then
    note("error", "room_owned_by_other_instance", "instance " .. text.quote(room.instance) .. " holds this room")
  elseif room and is_of_other_key(room, owner) then
    note("error", "room_owned_by_other_instance", "another API key made this room, and holds it until it is stale")
  elseif phase == "ended" then
    if not (room and session ~= "" and room.session == session) then
      end_unknown(ctx, name, instance, session, "ended", result)
    end
  elseif room and session ~= "" and room.session == session and room.state and room.state.closing then
    note("close", room.state.closing)
  elseif not room and deadlines.refusal_of_new_room(ctx) then
    note("error", unpack(deadlines.refusal_of_new_room(ctx)))
  else
    if room then
      -- A session that moves to another instance lives on.
      rooms.remove(ctx, room, room.session == session and session ~= "" and "silent" or "replaced")
    elseif ctx.meta.hosting then
      require("hosting.lib.hosted_reports").free_name(ctx, name)
    end
    room = rooms.create(ctx, name, profile)
    silent_rooms.restore(ctx, room)
    return room
  end
  return nil
end

local function is_same_room(room, profile)
  if room.profile == profile then
    return true
  end
  local instance, session, _, _, _, _, _, owner = record.split_profile(profile)
  return instance == room.instance and (session == "" or session == room.session) and not is_of_other_key(room, owner)
end

-- Says why a report with an older seq was not taken. Within a session it was only overtaken, and
-- nothing is lost unless it ends the room.
local function refuse_older(note, room, seq, profile)
  local _, session, _, _, phase = record.split_profile(profile)
  local cause = "seq "
    .. last_seen.number(seq)
    .. " is below this room's last, "
    .. last_seen.number(last_seen.seq(room.beat))
  local message = cause .. ", so the report was ignored; a server that starts counting again needs a new session"
  if session == "" or phase == "ended" then
    note("error", "out_of_order", message)
  else
    note("warning", message)
  end
end

-- Takes what a report says of who is inside.
local function take_players(ctx, room, counts, players)
  local count, listed, keep_seats, reported_teams = record.split_counts(counts)
  if room.state or reported_teams ~= "" then
    teams.take(room, reported_teams)
  end
  local was_counted = holds.are_counted(room)
  if listed ~= "" or count == "" then
    roster.replace(ctx, room, players)
    -- A server that only counts may be unable to leave out its empty list.
    local lists = listed ~= "" and not (listed == "0" and count == "0")
    room.connected = lists and listed or room.connected ~= "" and "0" or ""
  end
  -- A server that has counted before, and now says nothing, has nobody.
  room.count = count == "" and was_counted and room.connected == "" and "0" or count

  local is_counted, hosted = holds.are_counted(room), room.state and room.state.hosted
  local were_kept, are_kept = room.state and room.state.keep_seats, keep_seats ~= "" and not is_counted or nil
  timers.set_state(room, "keep_seats", are_kept)
  if are_kept and not were_kept and holds.any(room) then
    holds.keep(ctx, room)
  end
  -- hosting/lib/hosted.lua starts the clocks of a hosted room's first seats.
  if is_counted and not was_counted and holds.any(room) and (not hosted or hosted.ready and hosted.sdk) then
    holds.end_uncounted(ctx, room, were_kept)
  end
end

-- Takes one report. note is called with "error", a code and a message; with "warning" and a
-- message; or with each command.
function reports.take(ctx, note, name, seq, profile, counts, players, details)
  local room = deadlines.open(ctx, name)
  if not room or not is_same_room(room, profile) then
    room = begin(ctx, note, room, name, profile, details)
    if not room then
      return
    end
  else
    rooms.leave_group(ctx, room)
    if room.stale == "" and last_seen.is_older(seq, room.beat) then
      refuse_older(note, room, seq, profile)
      return
    end
    room.stale = ""
  end

  local is_hosted = room.state and room.state.hosted
  local phase = is_hosted and select(5, record.split_profile(profile))
  if not is_hosted and room.profile ~= profile then
    record.set_profile(room, profile)
  end
  if (phase or room.phase) == "ended" then
    rooms.remove(ctx, room, "ended", details)
    return
  elseif phase == "suspended" then
    require("hosting.lib.hosted_reports").suspend(ctx, room)
    return
  end
  take_players(ctx, room, counts, players)
  room.details, room.beat, room.may_join = details, ctx.now_text .. seq, true
  if is_hosted then
    require("hosting.lib.hosted_reports").take(ctx, room, profile, details)
  end
  rooms.update(ctx, room)

  local pending = commands.send(ctx, room)
  for i = 1, pending and #pending or 0 do
    note(unpack(pending[i]))
  end
end

return reports
