-- A fleet's hosted processes, as records with their indexes.
--
-- id, version, machine, region, runtime, status, created, started, stopping, stopped
-- policy     what it runs under, copied from its deployment, which may go before it does
-- heard      its last report or beat; stale is set while it is set aside for its silence
-- host, port, extra, key, connections, cpu, memory   from its agent. key is a hash, and extra only Go reads
-- rooms      how many it has. first is the room that it was started for, and used says that it had one
-- wanted     when it started, or a room last came or left
-- leaving    by name, until when each suspended room waits for it to let go
-- warm, trial, beats, drained   beats: it takes commands. drained: its machine takes no new rooms
-- cordoned, stops_seats, closes_at   its own node takes no new rooms; the rest of its machine's drain
-- waiting    what keeps it from running yet
-- asked      it was started on request with no room, and is never warm
-- withheld   it has no room and wants none for now, so it is neither offered nor kept as warm
-- proven     it has lasted, and so has ended any back-off
-- orphan     its deployment was lost with the store, so it takes no new rooms
-- reason, error, exit_code, log_tail, revivable   how it ended
--
-- hosting/lib/assignments.lua, hosting/lib/hangs.lua and hosting/lib/usage.lua keep some more.
local assignments = require("hosting.lib.assignments")
local hosting = require("hosting.lib.hosting")
local keys = require("lib.keys")
local meta = require("lib.meta")
local orders = require("hosting.lib.orders")
local process_counts = require("hosting.lib.process_counts")
local signals = require("lib.signals")
local text = require("lib.text")
local usage = require("hosting.lib.usage")
local windows = require("rooms.lib.windows")

local processes = { KEPT_MS = 86400000 }

local SAVE_WAIT_MS = 1000

local pad = text.pad

-- Reports whether a process is starting or running.
function processes.is_up(p)
  return p.status == "starting" or p.status == "running"
end

local function newest_first(time)
  return pad(9999999999999 - time, 13)
end

-- Under space, a running process sorts before a starting one, and a fuller one first. Under warm, one
-- that can take no room stands as version 0, which is never current.
local function entries(p)
  if p.status == "stopped" then
    return { "list 1 " .. newest_first(p.stopped) .. " " .. p.id }
  end
  local list = {
    "list 0 " .. newest_first(p.created) .. " " .. p.id,
    "version " .. p.version .. " " .. p.id,
    "machine " .. p.machine .. " " .. p.id,
  }
  if not processes.is_up(p) then
    list[4] = "stopping " .. p.id
    return list
  end
  local usable, rank = not (p.stale or p.quiet or p.drained or p.orphan), p.status == "running" and " 0 " or " 1 "
  local free = p.policy.rooms == 1 and p.used and 0 or p.policy.rooms - p.rooms
  if p.trial then
    list[#list + 1] = "trial " .. p.version .. " " .. p.id
  elseif usable and free > 0 and not p.withheld then
    list[#list + 1] = "space " .. p.version .. " " .. p.region .. rank .. pad(free, 5) .. " " .. p.id
  end
  if p.rooms > 0 or p.withheld then
    list[#list + 1] = "busy " .. p.region .. " " .. p.id
  end
  if p.warm and not p.withheld then
    list[#list + 1] = "warm " .. (usable and p.version or 0) .. " " .. p.region .. rank .. p.id
  end
  return list
end

function processes.get(ctx, id)
  return id and id ~= "" and hosting.get(ctx, "p " .. id, entries) or nil
end

-- Returns the process at the end of an entry of the index.
function processes.of_entry(ctx, entry)
  return processes.get(ctx, string.match(entry, "%S+$"))
end

function processes.is_stale(ctx, p)
  return windows.start(ctx, p.heard) <= windows.of(ctx).stale_cut
end

-- Returns when a silent process is set aside, and a warm one replaced. Our own outage does not count.
function processes.aside_at(ctx, p)
  return math.max(windows.start(ctx, p.heard), windows.of(ctx).resumed_at) + ctx.settings.stale_after_ms
end

-- Returns when a silent process counts as lost. One that has not started has nothing to lose by it.
function processes.lost_at(ctx, p)
  local settings, aside_at = ctx.settings, processes.aside_at(ctx, p)
  local window = math.max(settings.lost_after_ms, settings.remove_after_ms)
  return not p.started and aside_at or aside_at - settings.stale_after_ms + window
end

-- Sets a process aside if it is time.
function processes.judge_silence(ctx, p)
  if not p.stale and processes.aside_at(ctx, p) <= ctx.now then
    p.stale = true
    -- A cluster's agent has no record of a pod that went while it was away.
    if p.runtime == "kubernetes" then
      orders.add(ctx, p, orders.REPORT)
    end
    processes.save(ctx, p)
  end
end

-- A silent process is looked at every few beats, since the fleet's windows may be shortened meanwhile.
local function next_look(ctx, p)
  if p.status == "stopped" then
    return p.stopped + processes.KEPT_MS
  end
  local deadline = p.stale and processes.lost_at(ctx, p) or processes.aside_at(ctx, p)
  return math.min(deadline, ctx.now + 3 * ctx.settings.beat_interval_ms)
end

function processes.save(ctx, p)
  local waiting
  for name, deadline in pairs(p.leaving or {}) do
    if deadline > ctx.now and p.status ~= "stopped" then
      waiting = waiting or {}
      waiting[name] = deadline
    end
  end
  p.leaving = waiting
  hosting.put(ctx, "p " .. p.id, p, entries)
  ctx.sorted[keys.hosting_due][p.id] = tostring(next_look(ctx, p))
end

function processes.forget(ctx, p)
  hosting.put(ctx, "p " .. p.id, nil)
  ctx.sorted[keys.hosting_due][p.id] = false
  assignments.forget_process(ctx, p)
  usage.forget(ctx, p)
end

-- Counts a process among those that have not stopped.
function processes.count_in(ctx, p)
  if windows.expect_sweeps(ctx) then
    signals.fleet(ctx)
  end
  meta.add(ctx, "processes", 1)
  meta.set(ctx, "hosting", 1)
  process_counts.new_process(ctx, p)
  p.heard, p.wanted = ctx.now, ctx.now
end

-- Returns a starting process, which is not saved yet. place has its id, machine, region and runtime.
function processes.new(ctx, version, policy, place)
  return {
    id = place.process,
    machine = place.machine,
    region = place.region,
    runtime = place.runtime,
    version = version,
    policy = policy,
    status = "starting",
    created = ctx.now,
    rooms = 0,
  }
end

-- Returns the ms for which a process may go on saving its suspended rooms.
function processes.lingers(ctx, p)
  local last = ctx.now
  for _, deadline in pairs(p.beats and p.leaving or {}) do
    last = math.max(last, deadline)
  end
  return last - ctx.now
end

-- Tells a process's agent to stop it. Its rooms are the caller's business.
function processes.order_stop(ctx, p, reason, cause)
  p.status, p.stopping, p.reason, p.error, p.warm = "stopping", ctx.now, reason, cause, nil
  orders.add(ctx, p, processes.lingers(ctx, p) > 0 and orders.STOP_SOON or orders.STOP)
  processes.save(ctx, p)
end

-- Returns the ms for which a room must still wait for the process that it left.
function processes.holds_back(ctx, id, name)
  local p = processes.get(ctx, id)
  -- Its agent saves the room's files before it says that the process has stopped.
  if p and p.policy.persists and p.status ~= "stopped" then
    return SAVE_WAIT_MS
  end
  return p and p.leaving and math.max(0, (p.leaving[name] or 0) - ctx.now) or 0
end

-- Takes a process's word that it has let go of a room.
function processes.confirm(ctx, p, name)
  if p.leaving and p.leaving[name] then
    p.leaving[name] = nil
    if p.status == "stopping" and processes.lingers(ctx, p) == 0 then
      orders.add(ctx, p, orders.STOP)
    end
    processes.save(ctx, p)
    signals.fleet(ctx)
  end
end

function processes.room_names(ctx, p)
  return p.rooms > 0 and hosting.range(ctx, "room " .. p.id .. " ", p.rooms) or {}
end

-- Returns the names of rooms that the process has not reported yet.
function processes.unopened(ctx, p, limit)
  return hosting.range(ctx, "unopened " .. p.id .. " ", limit)
end

function processes.note_opened(ctx, id, name)
  hosting.file(ctx, "unopened " .. id .. " " .. name, false)
end

function processes.attach(ctx, p, room)
  if p.warm then
    signals.fleet(ctx)
  end
  p.rooms, p.used, p.warm, p.wanted = p.rooms + 1, true, nil, ctx.now
  hosting.file(ctx, "room " .. p.id .. " " .. room.name, true)
  hosting.file(ctx, "unopened " .. p.id .. " " .. room.name, true)
  assignments.begin(ctx, p, room)
  processes.save(ctx, p)
end

function processes.detach(ctx, p, room, at)
  p.rooms, p.wanted = p.rooms - 1, ctx.now
  hosting.file(ctx, "room " .. p.id .. " " .. room.name, false)
  processes.note_opened(ctx, p.id, room.name)
  assignments.finish(ctx, p, room, at or ctx.now)
  processes.save(ctx, p)
end

return processes
