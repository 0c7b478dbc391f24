-- Starts a process on the machine that Go has claimed for it (internal/hosting/pool/schedule.go).
--
-- Machines lie in another hash slot. So a script that needs one answers "need", and Go runs it again
-- with an offer. An offer has the id for a process and a session; machine, region and
-- runtime, with the version and the region that were asked for; full, which gives the cause for
-- each region that has no space; and has_machines, which tells those of them that have machines.
local deployments = require("hosting.lib.deployments")
local expiring = require("lib.expiring")
local meta = require("lib.meta")
local orders = require("hosting.lib.orders")
local processes = require("hosting.lib.processes")

local launch = {}

-- Callers can name any region, so the records of what found no machine are rationed.
local RECORD_FULL_EVERY_MS, MOST_FULL_RECORDS = 60000, 20

function launch.is_at_limit(ctx, deployment)
  return meta.total(ctx, "processes") >= deployment.max_processes
end

-- Returns why Go found no machine in a region, if it has looked and found none.
function launch.full(offer, region)
  return offer.full and offer.full[region]
end

-- Returns a new process, which is not saved yet; or nil and the reply that asks for a machine. avoid is a
-- machine that will not do, and runtime the one to take if the deployment leaves that open.
function launch.start(ctx, offer, deployment, region, avoid, runtime)
  if
    offer.machine
    and offer.version == deployment.version
    and offer.asked == region
    and not processes.get(ctx, offer.process)
  then
    local p = processes.new(ctx, deployment.version, deployment.policy, offer)
    processes.count_in(ctx, p)
    orders.add(ctx, p, orders.START)
    return p
  end
  local need = {
    version = deployment.version,
    region = region,
    avoid = avoid,
    runtime = deployment.takes.runtime or runtime,
    takes = deployment.takes,
  }
  return nil, { "need", cjson.encode(need) }
end

-- Leaves the record of a process for which there was no machine, unless there is a recent one. Returns its id.
function launch.record_full(ctx, offer, deployment, region, cause)
  local recent_id = "full " .. deployment.version .. " " .. region
  local recent = processes.get(ctx, expiring.get(ctx, recent_id))
  local ration_id = "full in " .. math.floor(ctx.now / RECORD_FULL_EVERY_MS)
  local made = tonumber(expiring.get(ctx, ration_id) or "0")
  if
    recent and recent.error == cause
    or made >= MOST_FULL_RECORDS
    or offer.machine
    or processes.get(ctx, offer.process)
  then
    return recent and recent.id
  end
  local p = processes.new(
    ctx,
    deployment.version,
    deployment.policy,
    { process = offer.process, machine = "", region = region }
  )
  p.status, p.stopped, p.reason, p.error = "stopped", ctx.now, "start_failed", cause
  processes.save(ctx, p)
  expiring.put(ctx, recent_id, p.id, RECORD_FULL_EVERY_MS)
  expiring.put(ctx, ration_id, tostring(made + 1), RECORD_FULL_EVERY_MS)
  return p.id
end

-- Returns why a deployment's starts in a region are held back after some failures, if they are.
function launch.backs_off(ctx, deployment, region, failures)
  local count, wait = deployments.backoff(ctx, deployment, region)
  if count < failures or wait == 0 or deployment.backoff[region].brief then
    return nil
  end
  local cause = deployment.failure and ": " .. deployment.failure.error or ""
  return count
    .. " starts of version "
    .. deployment.version
    .. " have failed, and the next is in "
    .. wait
    .. " ms"
    .. cause
end

-- Returns a script's reply as Go takes it, which must know whether its offer was used.
function launch.reply(ctx, request, reply)
  local offer = request.offer
  return offer.machine and processes.get(ctx, offer.process) and { "placed", reply } or reply
end

return launch
