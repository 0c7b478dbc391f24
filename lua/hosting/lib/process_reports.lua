-- What an agent's report does to a process (internal/hosting/reports.go has its fields). Deadlines
-- that depend on what the agent sees are judged only here, so old news never stops a process.
local deadlines = require("rooms.lib.deadlines")
local deployments = require("hosting.lib.deployments")
local dormant = require("hosting.lib.dormant")
local holds = require("seats.lib.holds")
local hosted = require("hosting.lib.hosted")
local lifecycle = require("hosting.lib.lifecycle")
local meta = require("lib.meta")
local orders = require("hosting.lib.orders")
local processes = require("hosting.lib.processes")
local rooms = require("rooms.lib.rooms")
local sessions = require("rooms.lib.sessions")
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

local function finish(ctx, p, report)
  p.exit_code, p.log_tail = report.exit_code, report.log_tail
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
      "it exited with code " .. report.exit_code .. " before it bound its port" .. more
    )
  elseif report.exit_code == 0 then
    lifecycle.finish(ctx, p, "exited", report.error)
  else
    lifecycle.finish(ctx, p, "crashed", "it exited with code " .. report.exit_code .. more)
  end
end

-- Closes the rooms without a beating server that have had neither a seat taken nor a player in their
-- process for the fleet's empty_timeout_ms. Returns those that stay, and the ms until one may not.
local function close_empty(ctx, list, idle_ms)
  local timeout, staying, soonest = ctx.settings.empty_timeout_ms, {}, math.huge
  for _, room in ipairs(list) do
    local state = room.state.hosted
    local counts = timeout > 0 and state.ready and not state.sdk and room.empty_at ~= ""
    local left = counts and timeout - math.min(idle_ms, ctx.now - tonumber(room.empty_at)) or math.huge
    if left > 0 then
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
local function keep_rooms(ctx, p, list, listed)
  local used_until = p.wanted
  for _, room in ipairs(list) do
    local state = room.state.hosted
    if not state.reported then
      rooms.touch(ctx, room)
    end
    if listed[room.name] == room.session then
      listed[room.name] = nil
    elseif p.status == "running" then
      orders.add(ctx, p, orders.OPEN, room.name, room.session)
    end
    local seats_end = state.sdk and holds.are_counted(room)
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
  elseif p.status == "starting" then
    if report.age_ms < policy.start_ms then
      return policy.start_ms - report.age_ms
    end
    lifecycle.stop(
      ctx,
      p,
      "start_timeout",
      "it did not bind its "
        .. policy.transport
        .. " port within "
        .. policy.start_ms
        .. " ms; it must bind PORT on all addresses"
    )
  elseif policy.idle_ms > 0 and not p.warm then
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
      p.revivable, p.exit_code, p.log_tail = nil, p.exit_code or report.exit_code, p.log_tail or report.log_tail
      processes.save(ctx, p)
      return "keep"
    elseif not (p.revivable and report.status == "running") then
      return "stop"
    end
    lifecycle.revive(ctx, p)
  end

  local list = lifecycle.rooms(ctx, p)
  p.heard, p.stale, p.drained = ctx.now, nil, machine.drained
  if report.port then
    p.host, p.port, p.extra, p.key = machine.host, report.port, report.extra, report.key or p.key
  end
  usage.note(ctx, p, report)
  if has_stopped then
    p.started = p.started or report.bound and ctx.now or nil
    finish(ctx, p, report)
    return "keep"
  elseif report.status == "stopping" then
    lifecycle.stop(ctx, p, "operator")
  elseif report.status == "running" and p.status == "starting" then
    lifecycle.start(ctx, p)
  end

  local soon
  if processes.is_up(p) then
    list, soon = close_empty(ctx, list, report.idle_ms)
    soon = math.min(soon, judge(ctx, p, report, keep_rooms(ctx, p, list, report.rooms or {})) or soon)
  end
  processes.save(ctx, p)
  return p.status == "stopping" and processes.lingers(ctx, p) == 0 and "stop" or "keep", soon
end

return process_reports
