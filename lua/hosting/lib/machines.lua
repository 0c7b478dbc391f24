-- The machines, as records with their indexes.
--
-- A record has what its agent last reported (internal/hosting/pool/machines.go), and:
--
-- heard, silent   silent is set once a claim has found it so
-- drained, stops_seats, closes_at   it takes no new rooms; nor do those players; and when its processes are stopped
-- claims   by process: what one takes that was placed there, and that the agent has not counted yet
local global = require("lib.global_keys")
local indexed_records = require("lib.indexed_records")
local text = require("lib.text")

local records = indexed_records.under(global.machines, global.machine_index)

local machines = { records = records, RESOURCES = { "cpu", "memory", "ports" } }

local SILENT_AFTER_MS, CLAIM_MS, KEPT_MS, HOUR_MS = 6000, 10000, 86400000, 3600000
local pad = text.pad

-- Returns how much of a resource a machine has left, counting the claims made up to a time.
function machines.free(machine, resource, until_time)
  -- A cluster grows with its pods.
  local free = machine.runtime == "kubernetes" and 999999999 or machine.free[resource]
  for _, claim in pairs(machine.claims or {}) do
    free = free - (claim.at <= (until_time or claim.at) and claim[resource] or 0)
  end
  return math.max(0, free)
end

-- Under space, machines in use sort before empty ones, and both before clusters. Of each, those
-- with the least left are first.
local function entries(machine)
  local list = {
    "region " .. machine.region .. " " .. machine.id,
    "heard " .. pad(math.floor(machine.heard / HOUR_MS), 9) .. " " .. machine.id,
  }
  if not machine.drained and not machine.silent and machines.free(machine, "ports") > 0 then
    local rank = machine.runtime == "kubernetes" and "2 " or (machine.processes > 0 or machine.claims) and "0 " or "1 "
    local entry = "space " .. rank .. machine.region
    for _, resource in ipairs(machines.RESOURCES) do
      entry = entry .. " " .. pad(machines.free(machine, resource), 9)
    end
    list[3] = entry .. " " .. machine.id
  end
  return list
end

function machines.get(ctx, id)
  return records.get(ctx, id, entries)
end

-- Returns a machine that serves no more than a caller's reach; or nil and a refusal.
function machines.get_within(ctx, id, reach)
  local machine = machines.get(ctx, id)
  if not machine then
    return nil, { "not_found", "there is no machine with this id" }
  elseif reach.env and machine.env ~= reach.env or reach.fleet and machine.fleet ~= reach.fleet then
    return nil, { "forbidden", "this machine serves more than this key reaches" }
  end
  return machine
end

function machines.drain_of(machine)
  return {
    drained = machine.drained or false,
    stops_seats = machine.stops_seats or false,
    closes_at = machine.closes_at or 0,
  }
end

function machines.forget(ctx, machine)
  records.put(ctx, machine.id, nil)
  for _, id in ipairs(records.range(ctx, "logs " .. machine.id .. " ", 10000)) do
    records.file(ctx, "logs " .. machine.id .. " " .. id, false)
  end
end

function machines.of_entry(ctx, entry)
  return machines.get(ctx, string.match(entry, "%S+$"))
end

function machines.save(ctx, machine)
  local claims
  for process, claim in pairs(machine.claims or {}) do
    if claim.at + CLAIM_MS > machine.heard then
      claims = claims or {}
      claims[process] = claim
    end
  end
  machine.claims = claims
  records.put(ctx, machine.id, machine, entries)
end

function machines.is_silent(ctx, machine)
  return machine.heard + SILENT_AFTER_MS <= ctx.now
end

-- Takes over what usher knows of a machine into its new report. After a silence, its claims run anew,
-- since they also say where its orders lie.
function machines.renew(ctx, machine, before)
  machine.drained, machine.claims = before.drained, before.claims
  machine.stops_seats, machine.closes_at = before.stops_seats, before.closes_at
  for _, claim in pairs(machines.is_silent(ctx, before) and machine.claims or {}) do
    claim.at = ctx.now
  end
end

-- Returns the "env/fleet" of each fleet that may have orders for a machine. One may come twice.
function machines.fleets(machine)
  local fleets = text.split(machine.fleets, text.ITEM)
  for _, claim in pairs(machine.claims or {}) do
    fleets[#fleets + 1] = claim.fleet
  end
  return fleets
end

-- Returns a machine as Go reads it: whether it is silent, and its record.
function machines.describe(ctx, machine)
  return { silent = machines.is_silent(ctx, machine), record = cjson.encode(machine) }
end

-- Forgets some machines that have been silent for a day.
function machines.expire(ctx)
  for _, entry in ipairs(records.range(ctx, "heard ", 5)) do
    local machine = (tonumber(string.match(entry, "^%d+")) + 1) * HOUR_MS + KEPT_MS <= ctx.now
      and machines.of_entry(ctx, entry)
    if machine then
      machines.forget(ctx, machine)
    end
  end
end

return machines
