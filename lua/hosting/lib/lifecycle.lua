-- How a process starts, stops and ends, and what that does to its rooms.
local assigning = require("hosting.lib.assigning")
local deadlines = require("rooms.lib.deadlines")
local events = require("lib.events")
local hosted = require("hosting.lib.hosted")
local meta = require("lib.meta")
local orders = require("hosting.lib.orders")
local process_counts = require("hosting.lib.process_counts")
local processes = require("hosting.lib.processes")
local releases = require("hosting.lib.releases")
local rooms = require("rooms.lib.rooms")
local signals = require("lib.signals")
local timers = require("rooms.lib.timers")

local lifecycle =
  { NOT_FOUND = { "not_found", "this fleet has no such process; one that has stopped is kept for a day" } }

-- Returns a process's rooms as they are now.
function lifecycle.rooms(ctx, p)
  local names, list = processes.room_names(ctx, p), {}
  rooms.preload(ctx, names)
  for _, name in ipairs(names) do
    list[#list + 1] = deadlines.open(ctx, name)
  end
  return list
end

-- Takes the news that a process is ready. A room is active once the agent has it too.
function lifecycle.start(ctx, p)
  -- One that is registered again was created just now, and one that is revived has started before.
  if not p.started and p.created < ctx.now then
    process_counts.start(ctx, ctx.now - p.created)
  end
  p.status, p.started, p.wanted = "running", p.started or ctx.now, ctx.now
  events.add(ctx, "process.started", { "instance", p.id })
  releases.note_start(ctx, p)
  if p.warm then
    signals.fleet(ctx)
  end
  processes.save(ctx, p)
  for _, room in ipairs(lifecycle.rooms(ctx, p)) do
    if not orders.waits(ctx, p, orders.OPEN, room.name, room.session) then
      hosted.ready(ctx, room, p)
    end
  end
end

-- Has a process stopped, and takes its rooms from it. Those that an operator destroys are closed
-- instead, so that their servers can still send a result.
function lifecycle.stop(ctx, p, reason, cause)
  if not processes.is_up(p) then
    return
  end
  local list = lifecycle.rooms(ctx, p)
  -- No room that leaves may stop it for a reason of its own.
  p.status = "stopping"
  for _, room in ipairs(list) do
    room.state.hosted.error = cause
    if reason == "operator" and p.policy.on_crash == "destroy" and room.state.hosted.reported then
      timers.close(room, reason)
      rooms.update(ctx, room)
    else
      rooms.remove(ctx, room, reason)
    end
  end
  processes.order_stop(ctx, p, reason, cause)
  if reason == "start_timeout" or reason == "hung" then
    process_counts.crash(ctx, p, reason)
    releases.note_end(ctx, p)
  end
end

-- Takes the end of a process. machines_fault says that another machine may do better.
function lifecycle.finish(ctx, p, reason, cause, machines_fault)
  local list = lifecycle.rooms(ctx, p)
  if processes.is_up(p) then
    p.reason, p.error = reason, cause
    -- A start that a machine refuses is tried elsewhere, and is no crash.
    if reason ~= "exited" and not (reason == "start_failed" and machines_fault) then
      process_counts.crash(ctx, p, reason)
    end
    if not machines_fault then
      releases.note_end(ctx, p)
    end
  end
  p.status, p.stopped, p.warm = "stopped", ctx.now, nil
  p.connections, p.cpu, p.memory, p.waiting = nil, nil, nil, nil
  for _, room in ipairs(list) do
    if not room.state.hosted.ready and not room.state.closing and (machines_fault or p.started) then
      assigning.again(ctx, room, p, cause)
    else
      room.state.hosted.error = p.error
      rooms.remove(ctx, room, p.reason)
    end
  end
  orders.clear(ctx, p)
  meta.add(ctx, "processes", -1)
  processes.save(ctx, p)
  events.add(ctx, "process.stopped", { "instance", p.id, "reason", p.reason, "exit_code", tostring(p.exit_code or "") })
  signals.fleet(ctx)
end

-- Gives a process up with its machine. It is taken back if that returns.
function lifecycle.lose(ctx, p, what_became_of_it)
  p.revivable = p.status == "running" or nil
  lifecycle.finish(ctx, p, "lost", "machine " .. p.machine .. " " .. what_became_of_it, true)
end

-- Takes the drain of a process's machine. A room that a stop would suspend is not told the deadline,
-- which would close it.
function lifecycle.drain(ctx, p, drain)
  p.drained, p.closes_at = drain.drained or p.cordoned, drain.closes_at
  local told = drain.stops_seats
      and (drain.closes_at and p.policy.on_crash == "destroy" and tostring(drain.closes_at) or "")
    or nil
  for _, room in ipairs((told or p.stops_seats) and lifecycle.rooms(ctx, p) or {}) do
    if room.state.hosted.machine_drain ~= told then
      room.state.hosted.machine_drain = told
      rooms.update(ctx, room)
    end
  end
  p.stops_seats = drain.stops_seats
end

-- Returns a process as it is now, or nothing when there is none.
function lifecycle.open(ctx, id)
  local p = processes.get(ctx, id)
  if not p then
    return nil
  elseif p.status == "stopped" then
    if p.stopped + processes.KEPT_MS <= ctx.now then
      processes.forget(ctx, p)
      return nil
    end
  elseif processes.lost_at(ctx, p) <= ctx.now then
    lifecycle.lose(ctx, p, "went silent")
  else
    processes.judge_silence(ctx, p)
  end
  return p
end

-- Takes back a process that was given up as lost, and is running after all.
function lifecycle.revive(ctx, p)
  p.stopped, p.reason, p.error, p.revivable, p.stale = nil, nil, nil, nil, nil
  p.warm, p.back = not (p.used or p.asked or p.trial) or nil, ctx.now
  processes.count_in(ctx, p)
  lifecycle.start(ctx, p)
end

return lifecycle
