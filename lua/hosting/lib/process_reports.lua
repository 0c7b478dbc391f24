-- What an agent's report does to a process (internal/hosting/reports.go has its fields). Deadlines
-- that depend on what the agent sees are judged only here, so old news never stops a process.
local assigning = require("hosting.lib.assigning")
local deadlines = require("rooms.lib.deadlines")
local deployments = require("hosting.lib.deployments")
local dormant = require("hosting.lib.dormant")
local hangs = require("hosting.lib.hangs")
local holds = require("seats.lib.holds")
local hosted = require("hosting.lib.hosted")
local lifecycle = require("hosting.lib.lifecycle")
local meta = require("lib.meta")
local orders = require("hosting.lib.orders")
local process_counts = require("hosting.lib.process_counts")
local processes = require("hosting.lib.processes")
local releases = require("hosting.lib.releases")
local rooms = require("rooms.lib.rooms")
local saves = require("hosting.lib.saves")
local sessions = require("rooms.lib.sessions")
local signals = require("lib.signals")
local timers = require("rooms.lib.timers")
local usage = require("hosting.lib.usage")

local process_reports = {}

-- Registers a process that the store has lost. Its deployment is not restored with it: an agent's
-- word must not become something that other machines run.
local function restore(ctx, machine, report)
  local was = report.restore
  local p = processes.new(ctx, was.version, was.policy, {
    process = report.id,
    machine = machine.id,
    region = machine.region,
    runtime = machine.runtime,
  })
  local deployment = deployments.get(ctx, was.version)
  p.orphan, p.used = not (deployment and deployment.created == was.created) or nil, true
  meta.set(ctx, "last_version", math.max(meta.number(ctx, "last_version"), was.version))
  processes.count_in(ctx, p)
  for _, plan in ipairs(was.rooms) do
    local _, status = dormant.open(ctx, plan.name)
    if
      not (deadlines.open(ctx, plan.name) or status == "suspended" or sessions.ending(ctx, plan.name, plan.session))
    then
      hosted.create(ctx, plan, p)
    end
  end
  return p
end

-- Takes what became of a room's persisted paths, unless the room has since gone on without them.
local function take_save(ctx, p, saved)
  if not saved then
    return
  end
  local room, status = assigning.open(ctx, saved.room)
  local state = room and status ~= "destroyed" and room.state and room.state.hosted
  if not (state and state.played == p.id and (status or room.instance == p.id or room.instance == "")) then
    return
  elseif saved.error then
    p.error = "its files were not saved: " .. saved.error
    process_counts.crash(ctx, p, "save_failed")
  elseif saved.file then
    saves.set(ctx, room.name, saved.file)
  else
    p.error = p.error or "it wrote no file under the paths of persist, so nothing was saved"
    if saves.file(ctx, room.name) == "" then
      saves.set(ctx, room.name, saves.NOTHING)
    end
  end
  if status and p.error then
    state.error = p.error
    dormant.save(ctx, room)
  end
end

local function finish(ctx, p, report)
  p.exit_code, p.log_tail = report.exit_code, report.log_tail
  -- One that was asked to stop may have had to be killed.
  p.error = p.error or report.exit_code and report.error
  local more = report.error and ": " .. report.error or ""
  if report.failure == "refused" then
    lifecycle.finish(ctx, p, "start_failed", "machine " .. p.machine .. " refused it" .. more, true)
  elseif report.failure == "start_failed" then
    lifecycle.finish(ctx, p, "start_failed", report.error or "it could not be run")
  elseif not report.exit_code then
    lifecycle.finish(ctx, p, "lost", report.error or "its agent no longer finds it", true)
  elseif not p.started then
    lifecycle.finish(
      ctx,
      p,
      "start_failed",
      "it exited with code "
        .. report.exit_code
        .. (report.unready and " before it was ready" or " before it bound its port")
        .. more
    )
  elseif report.exit_code == 0 then
    lifecycle.finish(ctx, p, "exited", report.error)
  else
    lifecycle.finish(ctx, p, "crashed", "it exited with code " .. report.exit_code .. more)
  end
end

-- Closes the rooms without a beating server that have had neither a seat taken nor a player in their
-- process for the fleet's empty_timeout_ms, and removes those that their server has dropped. Returns those
-- that stay, and the ms until one may not.
local function close_empty(ctx, p, list, idle_ms)
  local timeout, staying, soonest = ctx.settings.empty_timeout_ms, {}, math.huge
  for _, room in ipairs(list) do
    local state = room.state.hosted
    local counts = timeout > 0 and state.ready and not state.sdk and room.empty_at ~= ""
    local left = counts and timeout - math.min(idle_ms, ctx.now - tonumber(room.empty_at)) or math.huge
    if hangs.has_dropped(ctx, p, room) then
      rooms.remove(ctx, room, "silent")
    elseif left > 0 then
      staying[#staying + 1], soonest = room, math.min(soonest, left)
    else
      timers.close(room, "empty")
      rooms.remove(ctx, room, "empty")
    end
  end
  return staying, soonest
end

-- Beats for a process's rooms, and has the agent's list of them put right. Returns until when they
-- were or will be in use.
local function keep_rooms(ctx, p, list, report)
  local used_until, listed = p.wanted, report.rooms or {}
  for _, room in ipairs(list) do
    local state = room.state.hosted
    if not state.reported and not p.quiet then
      rooms.touch(ctx, room)
    end
    if state.waiting ~= p.waiting then
      state.waiting = p.waiting
      rooms.update(ctx, room)
    end
    hosted.count(ctx, room, report.players)
    if listed[room.name] == room.session then
      listed[room.name] = nil
    elseif p.status == "running" then
      orders.add(ctx, p, orders.OPEN, room.name, room.session)
    end
    local seats_end = (state.sdk or state.counted) and holds.are_counted(room)
    local seats_until = room.empty_at ~= "" and tonumber(room.empty_at) or seats_end and ctx.now or state.wanted
    used_until = math.max(used_until, state.ready and seats_until or ctx.now)
  end
  for name, session in pairs(listed) do
    if p.status == "running" and not deadlines.open(ctx, name) and hosted.revive(ctx, p, name, session) then
      used_until = ctx.now
    else
      orders.add(ctx, p, orders.REMOVE, name, session)
    end
  end
  return used_until
end

-- Stops a process whose time has come, and else returns the ms until it may.
local function judge(ctx, p, report, used_until)
  local policy = p.policy
  if p.used and policy.rooms == 1 and p.rooms == 0 then
    lifecycle.stop(ctx, p, "empty")
  elseif p.waiting and releases.is_needless_trial(ctx, p) then
    lifecycle.stop(ctx, p, "empty")
  elseif p.status == "starting" then
    if report.age_ms < policy.start_ms then
      return policy.start_ms - report.age_ms
    end
    local within = " within " .. policy.start_ms .. " ms"
    lifecycle.stop(
      ctx,
      p,
      "start_timeout",
      report.unready and "it was not ready" .. within .. ": " .. report.unready
        or "it did not bind its " .. policy.transport .. " port" .. within .. "; it must bind PORT on all addresses"
    )
  elseif policy.idle_ms > 0 and not (p.warm and not p.withheld or p.trial) then
    local idle = math.min(report.idle_ms, ctx.now - used_until)
    if idle < policy.idle_ms then
      return policy.idle_ms - idle
    end
    lifecycle.stop(ctx, p, "idle")
  end
  return nil
end

-- Takes one report, and returns the verdict, and the ms within which the next is needed if that is soon.
function process_reports.take(ctx, machine, report)
  local p = lifecycle.open(ctx, report.id)
  local has_stopped = report.status == "stopped"
  if not p and (has_stopped or not report.restore) then
    return has_stopped and "keep" or "unknown"
  end
  p = p or restore(ctx, machine, report)
  if p.machine ~= machine.id then
    return "stop"
  elseif p.status == "stopped" then
    if has_stopped then
      take_save(ctx, p, report.saved)
      p.revivable, p.exit_code, p.log_tail = nil, p.exit_code or report.exit_code, p.log_tail or report.log_tail
      processes.save(ctx, p)
      return "keep"
    elseif not (p.revivable and report.status == "running") then
      return "stop"
    end
    lifecycle.revive(ctx, p)
  end

  local silence = hangs.silence(ctx, p, report)
  p.heard, p.stale, p.waiting = ctx.now, nil, p.status == "starting" and report.waiting or nil
  if p.cordoned ~= report.drained then
    p.cordoned = report.drained
    signals.fleet(ctx)
  end
  lifecycle.drain(ctx, p, machine)
  local list = lifecycle.rooms(ctx, p)
  if report.port then
    p.host, p.port, p.extra, p.key = report.host or machine.host, report.port, report.extra, report.key or p.key
  end
  if p.withheld ~= report.withheld then
    p.withheld, p.wanted = report.withheld, ctx.now
    signals.fleet(ctx)
  end
  usage.note(ctx, p, report)
  releases.note_digest(ctx, p, report.digest)
  if has_stopped then
    p.started = p.started or report.bound and ctx.now or nil
    finish(ctx, p, report)
    take_save(ctx, p, report.saved)
    processes.save(ctx, p)
    return "keep"
  elseif report.status == "stopping" then
    lifecycle.stop(ctx, p, "operator")
  elseif report.status == "running" and p.status == "starting" then
    lifecycle.start(ctx, p)
  end

  local soon, trial_left
  if p.closes_at and p.closes_at <= ctx.now then
    lifecycle.stop(ctx, p, "operator", "the drain of machine " .. p.machine .. " reached its deadline")
  elseif p.status == "running" and hangs.cause(ctx, p, report, silence) then
    lifecycle.stop(ctx, p, "hung", hangs.cause(ctx, p, report, silence))
  elseif p.status == "running" then
    trial_left = releases.note_life(ctx, p, silence)
  end
  if processes.is_up(p) then
    list, soon = close_empty(ctx, p, list, report.idle_ms)
    soon = math.min(soon, p.closes_at and p.closes_at - ctx.now or soon)
    soon = math.min(soon, trial_left or soon, judge(ctx, p, report, keep_rooms(ctx, p, list, report)) or soon)
  end
  processes.save(ctx, p)
  return p.status == "stopping" and processes.lingers(ctx, p) == 0 and "stop" or "keep", soon
end

return process_reports
