-- Keeps the current deployment's warm processes, and tries out the pending deployment.
local deployments = require("hosting.lib.deployments")
local hosting = require("hosting.lib.hosting")
local launch = require("hosting.lib.launch")
local processes = require("hosting.lib.processes")
local releases = require("hosting.lib.releases")

local warm = {}

local MOST_WARM, STOPS_IN_PASS = 5000, 50
local NONE = {}

local function count(ctx, deployment, region, rank)
  return hosting.count(ctx, "warm " .. deployment.version .. " " .. region .. " " .. rank)
end

-- Calls each(entry, whether it is of the current deployment, region) for the warm processes, until
-- that returns true. Within a version and region, those that run come first.
local function each_warm(ctx, current, each)
  for _, entry in ipairs(hosting.range(ctx, "warm ", MOST_WARM)) do
    local version, region = string.match(entry, "^(%d+) (%S+)")
    if each(entry, current and tonumber(version) == current.version, region) then
      return
    end
  end
end

-- Stops the warm processes that are too many. An old one goes only when a new one is ready in its place.
local function trim(ctx, current)
  local wanted, in_order, old_places, new_places = deployments.wanted_warm(ctx, current), 0, {}, {}
  for region, number in pairs(wanted) do
    in_order = in_order + math.min(number, count(ctx, current, region, ""))
    new_places[region], old_places[region] = number, number - count(ctx, current, region, "0 ")
  end
  local stopped = 0
  if hosting.count(ctx, "warm ") > in_order then
    each_warm(ctx, current, function(entry, is_new, region)
      local places, p = is_new and new_places or old_places, processes.of_entry(ctx, entry)
      if not p.drained and (places[region] or 0) > 0 then
        places[region] = places[region] - 1
      else
        processes.order_stop(ctx, p, "empty")
        stopped = stopped + 1
      end
      return stopped == STOPS_IN_PASS
    end)
  end
  return stopped > 0
end

-- Stops one old warm process to make way for a new one, unless one is on its way out already.
local function make_way(ctx, current, region)
  if hosting.range(ctx, "stopping ", 1)[1] then
    return
  end
  each_warm(ctx, current, function(entry, is_new, its_region)
    if not is_new and (not region or its_region == region) then
      processes.order_stop(ctx, processes.of_entry(ctx, entry), "empty")
      return true
    end
    return false
  end)
end

-- Starts a process that has no room. Returns the ms until the next pass, or nil and a reply.
local function start(ctx, offer, deployment, regions, role, runtime)
  for _, region in ipairs(regions) do
    if not launch.full(offer, region) then
      local p, need = launch.start(ctx, offer, deployment, region, nil, region ~= "" and runtime or nil)
      if p then
        p[role] = true
        processes.save(ctx, p)
      end
      return p and 0, need
    end
  end
  local region = regions[#regions]
  local cause = launch.full(offer, region)
  deployments.note_failure(
    ctx,
    deployment,
    region,
    launch.record_full(ctx, offer, deployment, region, cause),
    cause,
    "unplaced"
  )
  return (select(2, deployments.backoff(ctx, deployment, region)))
end

-- A trial runs where it can stay on as a warm process, else where the fleet last ran, else anywhere.
-- It may pass max_processes, but in a full pool it waits: nothing that players could use makes way for
-- a version not yet proven.
local function try_out(ctx, offer)
  local pending = deployments.get(ctx, ctx.meta.pending)
  if not pending or hosting.count(ctx, "trial " .. pending.version .. " ") > 0 then
    return math.huge
  end
  local _, wait = deployments.backoff(ctx, pending, "")
  if wait > 0 then
    return wait
  end
  local regions = {}
  for region, number in pairs(pending.warm or NONE) do
    if number > 0 then
      regions[#regions + 1] = region
    end
  end
  table.sort(regions)
  local home, runtime = releases.home(ctx)
  regions[#regions + 1] = home
  regions[#regions + 1] = ""
  return start(ctx, offer, pending, regions, "trial", runtime)
end

local function fill(ctx, offer, current)
  local soonest = math.huge
  for region, number in pairs(deployments.wanted_warm(ctx, current)) do
    local _, wait = deployments.backoff(ctx, current, region)
    if count(ctx, current, region, "") >= number then
      wait = math.huge
    elseif launch.is_at_limit(ctx, current) then
      make_way(ctx, current)
      wait = math.huge
    elseif wait == 0 then
      if launch.full(offer, region) then
        make_way(ctx, current, region)
      end
      local need
      wait, need = start(ctx, offer, current, { region }, "warm")
      if need or wait == 0 then
        return wait, need
      end
    end
    soonest = math.min(soonest, wait)
  end
  return soonest
end

-- Takes one step, for which hosting's records must be committed. Returns the ms until the next, or nil and a reply.
function warm.step(ctx, offer)
  local current = deployments.get(ctx, ctx.meta.current)
  if trim(ctx, current) then
    return 0
  end
  local wait, need = try_out(ctx, offer)
  if need or wait == 0 then
    return wait, need
  end
  local next_wait, next_need = fill(ctx, offer, current)
  return next_wait and math.min(wait, next_wait), next_need
end

return warm
