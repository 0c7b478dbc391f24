-- What an agent's report does to a process (internal/hosting/reports.go has its fields). Deadlines
-- that depend on what the agent sees are judged only here, so old news never stops a process.
local args = require("lib.args")
local deadlines = require("rooms.lib.deadlines")
local deployments = require("hosting.lib.deployments")
local dormant = require("hosting.lib.dormant")
local fleet = require("lib.fleet")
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

local now = args.now

-- Registers a process that the store has lost. Its deployment is not restored with it: an agent's
-- word must not become something that other machines run.
local function restore(machine, report)
  local was = report.restore
  local p = processes.new(was.version, was.policy, {
    process = report.id,
    machine = machine.id,
    region = machine.region,
    runtime = machine.runtime,
  })
  local deployment = deployments.get(was.version)
  p.orphan, p.used = not (deployment and deployment.created == was.created) or nil, true
  meta.set("last_version", math.max(fleet.number("last_version"), was.version))
  processes.count_in(p)
  for _, plan in ipairs(was.rooms) do
    local _, status = dormant.open(plan.name)
    if not (deadlines.open(plan.name) or status == "suspended" or sessions.ending(plan.name, plan.session)) then
      hosted.create(plan, p)
    end
  end
  return p
end

local function finish(p, report)
  p.exit_code, p.log_tail = report.exit_code, report.log_tail
  local more = report.error and ": " .. report.error or ""
  if report.failure == "refused" then
    lifecycle.finish(p, "start_failed", "machine " .. p.machine .. " refused it" .. more, true)
  elseif report.failure == "start_failed" then
    lifecycle.finish(p, "start_failed", report.error or "it could not be run")
  elseif not report.exit_code then
    lifecycle.finish(p, "lost", report.error or "its agent no longer finds it", true)
  elseif not p.started then
    lifecycle.finish(
      p,
      "start_failed",
      "it exited with code " .. report.exit_code .. " before it bound its port" .. more
    )
  elseif report.exit_code == 0 then
    lifecycle.finish(p, "exited", report.error)
  else
    lifecycle.finish(p, "crashed", "it exited with code " .. report.exit_code .. more)
  end
end

-- Closes the rooms without a beating server that have had neither a seat taken nor a player in their
-- process for the fleet's empty_timeout_ms. Returns those that stay, and the ms until one may not.
local function close_empty(list, idle_ms)
  local timeout, staying, soonest = fleet.settings.empty_timeout_ms, {}, math.huge
  for _, room in ipairs(list) do
    local marks = room.marks.hosted
    local counts = timeout > 0 and marks.ready and not marks.sdk and room.empty_at ~= ""
    local left = counts and timeout - math.min(idle_ms, now - tonumber(room.empty_at)) or math.huge
    if left > 0 then
      staying[#staying + 1], soonest = room, math.min(soonest, left)
    else
      timers.close(room, "empty")
      rooms.remove(room, "empty")
    end
  end
  return staying, soonest
end

-- Beats for a process's rooms, and has the agent's list of them put right. Returns until when they
-- were or will be in use.
local function keep_rooms(p, list, listed)
  local used_until = p.wanted
  for _, room in ipairs(list) do
    local marks = room.marks.hosted
    if not marks.reported then
      rooms.touch(room)
    end
    if listed[room.name] == room.session then
      listed[room.name] = nil
    elseif p.status == "running" then
      orders.add(p, orders.OPEN, room.name, room.session)
    end
    local seats_end = marks.sdk and holds.are_counted(room)
    local seats_until = room.empty_at ~= "" and tonumber(room.empty_at) or seats_end and now or marks.wanted
    used_until = math.max(used_until, marks.ready and seats_until or now)
  end
  for name, session in pairs(listed) do
    if p.status == "running" and not deadlines.open(name) and hosted.revive(p, name, session) then
      used_until = now
    else
      orders.add(p, orders.REMOVE, name, session)
    end
  end
  return used_until
end

-- Stops a process whose time has come, and else returns the ms until it may.
local function judge(p, report, used_until)
  local policy = p.policy
  if p.used and policy.rooms == 1 and p.rooms == 0 then
    lifecycle.stop(p, "empty")
  elseif p.status == "starting" then
    if report.age_ms < policy.start_ms then
      return policy.start_ms - report.age_ms
    end
    lifecycle.stop(
      p,
      "start_timeout",
      "it did not bind its "
        .. policy.transport
        .. " port within "
        .. policy.start_ms
        .. " ms; it must bind PORT on all addresses"
    )
  elseif policy.idle_ms > 0 and not p.warm then
    local idle = math.min(report.idle_ms, now - used_until)
    if idle < policy.idle_ms then
      return policy.idle_ms - idle
    end
    lifecycle.stop(p, "idle")
  end
  return nil
end

-- Takes one report, and returns the verdict, and the ms within which the next is needed if that is soon.
return function(machine, report)
  local p = lifecycle.open(report.id)
  local has_stopped = report.status == "stopped"
  if not p and (has_stopped or not report.restore) then
    return has_stopped and "keep" or "unknown"
  end
  p = p or restore(machine, report)
  if p.machine ~= machine.id then
    return "stop"
  elseif p.status == "stopped" then
    if has_stopped then
      p.revivable, p.exit_code, p.log_tail = nil, p.exit_code or report.exit_code, p.log_tail or report.log_tail
      processes.save(p)
      return "keep"
    elseif not (p.revivable and report.status == "running") then
      return "stop"
    end
    lifecycle.revive(p)
  end

  local list = lifecycle.rooms(p)
  p.heard, p.stale, p.drained = now, nil, machine.drained
  if report.port then
    p.host, p.port, p.extra, p.key = machine.host, report.port, report.extra, report.key or p.key
  end
  usage.note(p, report)
  if has_stopped then
    p.started = p.started or report.bound and now or nil
    finish(p, report)
    return "keep"
  elseif report.status == "stopping" then
    lifecycle.stop(p, "operator")
  elseif report.status == "running" and p.status == "starting" then
    lifecycle.start(p)
  end

  local soon
  if processes.is_up(p) then
    list, soon = close_empty(list, report.idle_ms)
    soon = math.min(soon, judge(p, report, keep_rooms(p, list, report.rooms or {})) or soon)
  end
  processes.save(p)
  return p.status == "stopping" and processes.lingers(p) == 0 and "stop" or "keep", soon
end
