-- A fleet's deployments. The fleet's own hash names the current and the pending one.
--
-- A record has what the scripts need of a deployment (internal/hosting/deployments.go), and:
--
-- version, created, activated, failed  failed is set when its trials did not start
-- failure   the last failed start: at, count, process, error
-- backoff   by region: how many starts in a row have failed, the time of the next, and brief, early or unplaced
-- fills     the keys of a room's config that its placeholders name (hosting/lib/configs.lua)
-- own_room  what keeps a process from starting before its room is known
-- digest    of its image or base image, as the first machine pulled it
--
-- The deployment as users and agents get it lies beside the record, as text that only Go reads.
local hosting = require("hosting.lib.hosting")
local text = require("lib.text")

local deployments = {}

local FIRST_WAIT_MS, LONGEST_WAIT_MS = 1000, 60000
-- With no warm_max, a region keeps no more than this for its share.
local MOST_SHARE = 1000

local function entries(deployment)
  return { "deployment " .. text.pad(deployment.version, 9) }
end

function deployments.get(ctx, version)
  return version and hosting.get(ctx, "v " .. version, entries)
end

function deployments.save(ctx, deployment)
  hosting.put(ctx, "v " .. deployment.version, deployment, entries)
end

function deployments.add(ctx, deployment, spec)
  hosting.put_text(ctx, "d " .. deployment.version, spec)
  deployments.save(ctx, deployment)
end

function deployments.delete(ctx, deployment)
  hosting.put(ctx, "v " .. deployment.version, nil)
  hosting.put_text(ctx, "d " .. deployment.version, nil)
end

function deployments.spec(ctx, version)
  return hosting.text(ctx, "d " .. version)
end

-- Returns every deployment, oldest first.
function deployments.all(ctx)
  local all = {}
  for i, version in ipairs(hosting.range(ctx, "deployment ", 1000)) do
    all[i] = deployments.get(ctx, tonumber(version))
  end
  return all
end

-- Returns the deployment of a version, or the current one for none; or nil and a refusal.
function deployments.choose(ctx, version)
  local deployment = deployments.get(ctx, version or ctx.meta.current)
  if deployment then
    return deployment
  end
  local next_step = ctx.meta.pending and "version " .. ctx.meta.pending .. " has yet to pass its trial"
  local lacks = version and "no deployment of version " .. version
    or "no current deployment; " .. (next_step or "usher deploy makes one")
  return nil, { "no_deployment", "the fleet has " .. lacks }
end

-- Returns the deployment on which a room would start next; or nil and a refusal.
function deployments.next_for(ctx, room)
  local pinned = room.state.hosted.pinned
  return deployments.choose(ctx, deployments.get(ctx, pinned) and pinned or nil)
end

-- Returns how many warm processes a deployment wants now, by region.
function deployments.wanted_warm(ctx, deployment)
  local wanted, percent = {}, deployment and deployment.warm_percent or 0
  for region, least in pairs(deployment and deployment.warm or {}) do
    local share = percent > 0 and math.ceil(hosting.count(ctx, "busy " .. region .. " ") * percent / 100) or 0
    wanted[region] =
      math.max(least, math.min(share, (deployment.warm_max or 0) > 0 and deployment.warm_max or MOST_SHARE))
  end
  return wanted
end

-- Returns how many starts in a row have failed in a region, and the ms until the next may be tried.
function deployments.backoff(ctx, deployment, region)
  local backoff = deployment.backoff and deployment.backoff[region]
  return backoff and backoff.count or 0, backoff and math.max(0, backoff.next - ctx.now) or 0
end

-- Notes a start that "failed"; that crashed "early"; that was "brief", which holds back no room; or that was
-- "unplaced", and so does not count against the deployment.
function deployments.note_failure(ctx, deployment, region, process, cause, how)
  local step = how == "unplaced" and 0 or 1
  local count = deployments.backoff(ctx, deployment, region) + step
  local wait = math.min(LONGEST_WAIT_MS, FIRST_WAIT_MS * 2 ^ math.min(10, math.max(0, count - 1)))
  deployment.backoff = deployment.backoff or {}
  deployment.backoff[region] =
    { count = count, next = ctx.now + wait, brief = how == "brief" or nil, early = how == "early" or nil }
  deployment.backoff[region].unplaced = how == "unplaced" or nil
  local before = deployment.failure and deployment.failure.count or 0
  deployment.failure = { at = ctx.now, count = before + step, process = process, error = cause }
  deployments.save(ctx, deployment)
end

-- Ends a back-off. After processes that started and then failed, only one that has lasted does.
function deployments.note_start(ctx, deployment, region, has_lasted)
  local backoff = deployment.backoff and deployment.backoff[region]
  if backoff and (backoff.brief or backoff.early) and not has_lasted then
    return
  elseif deployment.failure or backoff then
    deployment.failure, deployment.backoff[region] = nil, nil
    deployments.save(ctx, deployment)
  end
end

-- Returns a deployment as Go reads it: its status, its processes, the record and the text beside it.
function deployments.describe(ctx, deployment)
  local version = tostring(deployment.version)
  local status = version == ctx.meta.current and "current"
    or version == ctx.meta.pending and "pending"
    or deployment.failed and "failed"
    or "inactive"
  return {
    status = status,
    processes = hosting.count(ctx, "version " .. version .. " "),
    record = cjson.encode(deployment),
    spec = deployments.spec(ctx, version),
  }
end

return deployments
