-- What hosting adds to the rules for a report (rooms/lib/reports.lua).
local details = require("hosting.lib.details")
local dormant = require("hosting.lib.dormant")
local hosted = require("hosting.lib.hosted")
local lifecycle = require("hosting.lib.lifecycle")
local processes = require("hosting.lib.processes")
local rooms = require("rooms.lib.rooms")
local sessions = require("rooms.lib.sessions")

local hosted_reports = {}

-- Answers a hosted process that reports a room which is not in it. Returns the room if it is after all.
function hosted_reports.stray(ctx, note, room, name, instance, session, is_over)
  local p = processes.get(ctx, instance)
  if not p or p.status == "stopped" then
    note("error", "unavailable", "process " .. instance .. " is not running, as far as usher knows")
    return nil
  end
  local revived = not room and p.status == "running" and hosted.revive(ctx, p, name, session)
  if revived then
    return revived
  end
  local over = sessions.ending(ctx, name, session)
  if not over and room and room.instance == instance then
    local advice = "send the one that usher gave it, " .. room.session .. ", or leave session out"
    note("error", "invalid_request", "session: a hosted room has none of its server's own; " .. advice)
  elseif is_over then
    processes.confirm(ctx, p, name)
  elseif
    over == "suspended"
    or not over and (p.leaving and p.leaving[name] or select(2, dormant.open(ctx, name)) == "suspended")
  then
    note("suspend")
  else
    note("close", over or "not_placed")
  end
  return nil
end

-- Reports whether hosting has a room's name, which an external server then cannot take.
function hosted_reports.has_name(ctx, room, name)
  if room then
    return room.state and room.state.hosted
  end
  return select(2, dormant.open(ctx, name)) == "suspended"
end

-- Forgets a destroyed room whose name an external room takes.
function hosted_reports.free_name(ctx, name)
  local destroyed = dormant.open(ctx, name)
  if destroyed then
    dormant.forget(ctx, destroyed)
  end
end

-- Takes a server's word that it has let go of a room that nobody asked it to suspend.
function hosted_reports.suspend(ctx, room)
  local p = processes.get(ctx, room.instance)
  rooms.remove(ctx, room, "suspended")
  processes.confirm(ctx, p, room.name)
end

-- Takes the profile and details of a live report, after its roster.
function hosted_reports.take(ctx, room, profile, reported)
  local state = room.state.hosted
  details.merge(room, profile, reported)
  if not state.reported then
    state.reported = true
    processes.note_opened(ctx, room.instance, room.name)
    hosted.note_sdk(ctx, room)
  end
  if state.ready then
    return
  end
  local p = processes.get(ctx, room.instance)
  -- Players are inside, so the port is bound, whether or not the agent has seen it yet.
  if p.status == "starting" and (room.roster ~= "" or room.count ~= "" and room.count ~= "0") then
    lifecycle.start(ctx, p)
  end
  if p.status == "running" then
    hosted.ready(ctx, room, p)
  end
end

return hosted_reports
