-- What becomes of a hosted room that has been taken out of the fleet's rooms, and of its process.
local details = require("hosting.lib.details")
local dormant = require("hosting.lib.dormant")
local holds = require("seats.lib.holds")
local orders = require("hosting.lib.orders")
local processes = require("hosting.lib.processes")
local releases = require("hosting.lib.releases")
local sessions = require("rooms.lib.sessions")
local teams = require("seats.lib.teams")

local departure = {}

local ALWAYS_SUSPENDS = { suspended = true, idle = true }
local AS_ON_CRASH = { crashed = true, hung = true, lost = true, silent = true, operator = true }
local FAILED_START = { no_capacity = true, start_failed = true, start_timeout = true }

-- A broken release must not destroy a room that has only just woken.
local function failed_to_wake(ctx, room, p, reason)
  local hosted = room.state.hosted
  return FAILED_START[reason] and hosted.woken or reason == "crashed" and hosted.paused and releases.is_young(ctx, p)
end

local function suspends(ctx, room, p, reason)
  local as_on_crash = p and (AS_ON_CRASH[reason] or reason == "exited" and p.policy.persists)
  return not room.state.closing
    and (
      ALWAYS_SUSPENDS[reason]
      or as_on_crash and p.policy.on_crash == "suspend"
      or failed_to_wake(ctx, room, p, reason)
    )
end

local function leave(ctx, p, room, reason, suspended, at)
  if suspended and room.state.hosted.ready then
    p.leaving = p.leaving or {}
    p.leaving[room.name] = ctx.now + p.policy.grace_ms
  end
  processes.detach(ctx, p, room, at)
  -- A machine that is only cut off may come back with the room still in play.
  if p.status ~= "stopped" and reason ~= "lost" then
    orders.add(ctx, p, orders.REMOVE, room.name, room.session)
    if p.policy.rooms == 1 and processes.is_up(p) then
      processes.order_stop(ctx, p, "empty")
    end
  end
end

-- Leaves a room what it keeps without a process. A lost one also keeps its seats aside, in case it returns.
local function empty(room, reason)
  local state, hosted = room.state, room.state.hosted
  holds.save(room)
  hosted.seats = reason == "lost"
      and {
        session = room.session,
        roster = room.roster,
        holds = room.holds,
        members = state.members,
        data = state.data,
      }
    or nil
  state.members, state.data, state.kicked, hosted.dropped = nil, nil, nil, nil
  teams.define(room, state.teams)
  hosted.ready, hosted.sdk, hosted.reported, hosted.woken, hosted.tries, hosted.avoid = nil, nil, nil, nil, nil, nil
  hosted.host, hosted.port, hosted.transport, hosted.counted = nil, nil, nil, nil
  hosted.machine_drain, hosted.waiting = nil, nil
  for player in pairs(state.removed or {}) do
    state.removed[player] = "gone"
  end
  state.closing, state.told = nil, nil
  state.drain = (state.operator or state.drain and state.drain.cause == "lifetime") and state.drain or nil
  room.roster, room.holds, room.count, room.connected = "", "", "", ""
  room.stale, room.mismatch, room.empty_at, room.due = "", "", "", ""
  dormant.count_seats(room)
  details.clear(room)
end

function departure.take(ctx, room, reason, result, at)
  local p = processes.get(ctx, room.instance)
  local suspended = suspends(ctx, room, p, reason)
  if reason ~= "lost" then
    sessions.finish(ctx, room.name, room.session, suspended and "suspended" or reason, at)
  end
  if p then
    leave(ctx, p, room, reason, suspended, at)
    room.state.hosted.left = p.id
  end
  empty(room, reason)
  dormant.put(ctx, room, suspended and "suspended" or "destroyed", reason, at or ctx.now, result)
end

return departure
