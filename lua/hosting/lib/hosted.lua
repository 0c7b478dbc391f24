-- A live hosted room: how it is made, comes into a process and becomes active.
--
-- state.hosted has, beside what hosting/lib/details.lua and hosting/lib/dormant.lua say:
--
-- version, runtime  of its process. pinned is the version that it was asked to keep to
-- ready             when it became active
-- sdk, reported     its process takes commands; and has reported this room, so its agent no longer does
-- counted           its agent counts its players, by a query
-- wanted            until when a seat that nobody can see counts as a waiting hold
-- shelf             its version prefix, while its version is not current (seats/lib/free_index.lua)
-- paused            the ms for which its timers stood still
-- left, woken       the process that it last left; it was suspended before this assignment
-- tries, avoid      how often this assignment has failed, and on which machine last
-- teams             those that it was made with
-- updates           how often it was updated
-- waiting           what its process waits for, while it is starting
-- machine_drain     the deadline, or "", of a drain of its machine that stops seats
-- error             the cause of its end
local details = require("hosting.lib.details")
local dormant = require("hosting.lib.dormant")
local events = require("lib.events")
local holds = require("seats.lib.holds")
local orders = require("hosting.lib.orders")
local processes = require("hosting.lib.processes")
local record = require("rooms.lib.record")
local rooms = require("rooms.lib.rooms")
local roster = require("rooms.lib.roster")
local saves = require("hosting.lib.saves")
local signals = require("lib.signals")
local teams = require("seats.lib.teams")

local hosted = {}

-- Starts the clock of the seats that were given without one. With no server to say who has come,
-- they count as admitted instead, and have one only if players are counted.
local function start_clocks(ctx, room)
  local sdk, counted = room.state.hosted.sdk and not room.state.keep_seats, room.state.hosted.counted
  for player, hold in pairs(holds.all(room)) do
    if hold.deadline == holds.NEVER then
      local seat = hold.seat
      if seat == "held" or seat == "admitted" then
        seat = sdk and hold.used == "" and "held" or "admitted"
      end
      local deadline = not (sdk or counted) and holds.NEVER
        or ctx.now + (seat == "admitted" and ctx.settings.admit_ms or ctx.settings.hold_ms)
      holds.set(ctx, room, player, hold, holds.changed(hold, seat, deadline))
    end
  end
end

-- Makes a room active, unless it is.
function hosted.ready(ctx, room, p)
  local state = room.state.hosted
  if state.ready then
    return
  end
  state.ready, state.wanted, state.woken, state.tries, state.avoid =
    ctx.now, ctx.now + ctx.settings.hold_ms, nil, nil, nil
  state.host, state.port, state.transport = p.host, tostring(p.port or 0), p.policy.transport
  state.counted, state.played = p.policy.counts, p.policy.persists and p.id or state.played
  room.empty_at, room.count = "", state.counted and not state.reported and "0" or room.count
  details.fill_address(room)
  start_clocks(ctx, room)
  rooms.update(ctx, room)
  events.room(ctx, "room.ready", room, "connect", room.details)
  signals.room(ctx, room.name)
end

-- Takes the number of players that a room's server has told its agent. Each newcomer has come for the oldest seat.
function hosted.count(ctx, room, players)
  local state = room.state.hosted
  if not (players and state.counted) or state.reported or tostring(players) == room.count then
    return
  end
  local waiting = {}
  for player, hold in pairs(holds.all(room)) do
    waiting[#waiting + 1] = hold.seat == "admitted" and { player = player, hold = hold } or nil
  end
  table.sort(waiting, function(a, b)
    return a.hold.deadline < b.hold.deadline or a.hold.deadline == b.hold.deadline and a.player < b.player
  end)
  for i = 1, math.min(#waiting, players - (tonumber(room.count) or 0)) do
    holds.set(ctx, room, waiting[i].player, waiting[i].hold, nil)
  end
  room.count = tostring(players)
  rooms.update(ctx, room)
end

-- Has the console of a room's server remove a player, if it can.
function hosted.kick(ctx, room, player)
  local p = processes.get(ctx, room.instance)
  if p and p.policy.kicks and room.state.hosted.ready then
    local hex = {}
    for i = 1, #player do
      hex[i] = string.format("%02x", string.byte(player, i))
    end
    orders.add(ctx, p, orders.KICK, room.name, table.concat(hex))
  end
end

-- Notes that a room's server takes commands.
function hosted.note_sdk(ctx, room)
  local state = room.state.hosted
  if not state.sdk then
    state.sdk = true
    if state.ready then
      start_clocks(ctx, room)
    end
    rooms.update(ctx, room)
  end
end

-- Puts a live room that has no process into one, under a new session.
function hosted.assign(ctx, room, p, session)
  local state = room.state.hosted
  state.version, state.runtime, state.sdk, state.error = p.version, p.runtime, p.beats, nil
  rooms.move(ctx, room, function()
    details.set_place(room, p.id, session, p.region)
  end)
  processes.attach(ctx, p, room)
end

-- Makes a room in a process. plan has name, session, capacity, private, attributes, hashes and config,
-- and perhaps teams and the version to keep to.
function hosted.create(ctx, plan, p)
  local before = dormant.open(ctx, plan.name)
  if before then
    dormant.forget(ctx, before)
  end
  -- A local lobby may have had the name.
  dormant.tell_lobby(ctx, plan.name, "destroyed")
  local profile = record.profile(p.id, plan.session, p.region, plan.capacity, "open", plan.private, plan.hashes)
  local room = rooms.create(ctx, plan.name, profile)
  room.state = {
    hosted = { attributes = plan.attributes, terms = plan.hashes, private = plan.private, pinned = plan.version },
  }
  room.details, room.state.hosted.teams = details.NONE .. plan.attributes, plan.teams
  teams.define(room, plan.teams)
  dormant.set_config(ctx, plan.name, plan.config or "")
  saves.set(ctx, plan.name, nil)
  hosted.assign(ctx, room, p, plan.session)
  return room
end

-- Makes a dormant room live again, with no process yet. Its timers go on where they stopped.
function hosted.rouse(ctx, room)
  local state = room.state
  local paused = state.hosted.status == "suspended" and ctx.now - state.hosted.at or 0
  if state.operator and state.operator ~= "" then
    state.operator = tostring(tonumber(state.operator) + paused)
  end
  dormant.take_out(ctx, room)
  dormant.tell_lobby(ctx, room.name, "live")
  state.hosted.paused, state.hosted.seats, state.hosted.reason = (state.hosted.paused or 0) + paused, nil, nil
  details.set_place(room, "", "", room.region)
  rooms.insert(ctx, room)
  roster.remember(ctx, room)
end

-- Returns a room that was lost with a process which turns out to have it still, live again; or nothing.
function hosted.revive(ctx, p, name, session)
  local room, status = dormant.open(ctx, name)
  local seats = room and room.state.hosted.seats
  if not (seats and room.state.hosted.left == p.id and (session == "" or session == seats.session)) then
    return nil
  end
  room.roster, room.holds, room.state.members, room.state.data = seats.roster, seats.holds, seats.members, seats.data
  room.connected = seats.roster ~= "" and tostring(select(2, string.gsub(seats.roster, "\30", ""))) or ""
  hosted.rouse(ctx, room)
  processes.confirm(ctx, p, name)
  hosted.assign(ctx, room, p, seats.session)
  -- Its config may have changed since its agent last heard.
  orders.add(ctx, p, orders.OPEN, name, room.session)
  if status == "destroyed" then
    events.room(ctx, "room.created", room)
  end
  hosted.ready(ctx, room, p)
  return room
end

-- Returns a room as a process is told of it: the room, and its config.
function hosted.describe(ctx, room)
  return { room = rooms.describe(ctx, room), config = dormant.config(ctx, room.name) }
end

return hosted
