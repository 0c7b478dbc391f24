-- Starts a process on the machine that Go has claimed for it (internal/hosting/pool/place.go).
--
-- Machines lie in another hash slot. So a script that needs one answers "need", and Go runs it again
-- with an offer, as JSON. An offer has the id for a process and a session; machine, region and
-- runtime, with the version and the region that were asked for; full, which gives the cause for
-- each region that has no space; and has_machines, which tells those of them that have machines.
local args = require("lib.args")
local deployments = require("hosting.lib.deployments")
local kept = require("lib.fleet_kept")
local meta = require("lib.meta")
local orders = require("hosting.lib.orders")
local processes = require("hosting.lib.processes")

local launch = {}

-- Callers can name any region, so the records of what found no machine are rationed.
local RECORD_FULL_EVERY_MS, MOST_FULL_RECORDS = 60000, 20

function launch.is_at_limit(deployment)
  return meta.total("processes") >= deployment.max_processes
end

-- Returns why Go found no machine in a region, if it has looked and found none.
function launch.full(offer, region)
  return offer.full and offer.full[region]
end

-- Returns a new process, which is not saved yet; or nil and the reply that asks for a machine. avoid is a
-- machine that will not do, and runtime the one to take if the deployment leaves that open.
function launch.start(offer, deployment, region, avoid, runtime)
  if
    offer.machine
    and offer.version == deployment.version
    and offer.asked == region
    and not processes.get(offer.process)
  then
    local p = processes.new(deployment.version, deployment.policy, offer)
    processes.count_in(p)
    orders.add(p, orders.START)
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
function launch.record_full(offer, deployment, region, cause)
  local recent_id = "full " .. deployment.version .. " " .. region
  local recent = processes.get(kept.get(recent_id))
  local ration_id = "full in " .. math.floor(args.now / RECORD_FULL_EVERY_MS)
  local made = tonumber(kept.get(ration_id) or "0")
  if recent and recent.error == cause or made >= MOST_FULL_RECORDS or offer.machine or processes.get(offer.process) then
    return recent and recent.id
  end
  local p =
    processes.new(deployment.version, deployment.policy, { process = offer.process, machine = "", region = region })
  p.status, p.stopped, p.reason, p.error = "stopped", args.now, "start_failed", cause
  processes.save(p)
  kept.put(recent_id, p.id, RECORD_FULL_EVERY_MS)
  kept.put(ration_id, tostring(made + 1), RECORD_FULL_EVERY_MS)
  return p.id
end

-- Returns why a deployment's starts in a region are held back after some failures, if they are.
function launch.backs_off(deployment, region, failures)
  local count, wait = deployments.backoff(deployment, region)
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
function launch.reply(offer, reply)
  return offer.machine and processes.get(offer.process) and { "placed", reply } or reply
end

return launch
