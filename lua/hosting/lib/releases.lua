-- Which deployment is current, and which is on trial.
local audit = require("lib.audit")
local deadlines = require("rooms.lib.deadlines")
local deployments = require("hosting.lib.deployments")
local hosting = require("hosting.lib.hosting")
local meta = require("lib.meta")
local processes = require("hosting.lib.processes")
local signals = require("lib.signals")

local releases = {}

local MOST_TRIALS, TRIAL_MS, BRIEF_MS = 3, 3000, 10000

local function is_pending(ctx, deployment)
  return ctx.meta.pending == tostring(deployment.version)
end

-- Reports whether a process is the trial of a version that a later one has replaced.
function releases.is_needless_trial(ctx, p)
  return p.trial and not is_pending(ctx, p) and ctx.meta.current ~= tostring(p.version)
end

-- Returns what the audit log says of a deployment that is about to be current.
function releases.words(ctx, deployment)
  return "version " .. deployment.version .. (ctx.meta.current and ", in place of " .. ctx.meta.current or "")
end

-- Makes a deployment current. One that is pending no longer is, or it would undo this.
function releases.activate(ctx, deployment)
  meta.set(ctx, "pending", nil)
  if ctx.meta.current ~= tostring(deployment.version) then
    meta.set(ctx, "current", deployment.version)
    deployment.activated = ctx.now
    deadlines.start_review(ctx)
  end
  deployment.failed, deployment.backoff = nil, deployment.backoff and {}
  deployments.save(ctx, deployment)
  signals.fleet(ctx)
end

-- Returns the region and the runtime in which the fleet last started a process for players, if it has.
function releases.home(ctx)
  return string.match(hosting.text(ctx, "home") or "", "^(%S+) (%S+)$")
end

local function deployment_of(ctx, p)
  return not p.orphan and deployments.get(ctx, p.version)
end

function releases.note_start(ctx, p)
  if not p.trial then
    hosting.put_text(ctx, "home", p.region .. " " .. p.runtime)
    if deployment_of(ctx, p) then
      deployments.note_start(ctx, deployment_of(ctx, p), p.region)
    end
  end
end

-- Holds a version to the image that one of its processes has pulled, unless another was first.
function releases.note_digest(ctx, p, digest)
  local deployment = digest and deployment_of(ctx, p)
  if deployment and not deployment.digest then
    deployment.digest = digest
    deployments.save(ctx, deployment)
  end
end

local function pass_trial(ctx, p, deployment)
  if deployment and is_pending(ctx, deployment) then
    deployments.note_start(ctx, deployment, "", true)
    audit.add_own(ctx, "deployment.activate", "", releases.words(ctx, deployment) .. ", after its trial")
    releases.activate(ctx, deployment)
  end
  p.trial, p.warm = nil, true
  if not deployment or deployment.own_room then
    processes.order_stop(ctx, p, "empty")
  end
  signals.fleet(ctx)
end

-- Takes the news that a running process was alive some ms ago. Returns the ms until its trial may end.
function releases.note_life(ctx, p, silence)
  local lasted = ctx.now - silence - p.started
  if p.trial and lasted < TRIAL_MS then
    return math.max(TRIAL_MS - (ctx.now - p.started), TRIAL_MS / 10)
  elseif p.trial then
    pass_trial(ctx, p, deployment_of(ctx, p))
  elseif not p.proven and lasted >= BRIEF_MS then
    p.proven = true
    if deployment_of(ctx, p) then
      deployments.note_start(ctx, deployment_of(ctx, p), p.region, true)
    end
  end
  return nil
end

-- Reports whether a process has yet to show that it lasts.
function releases.is_young(ctx, p)
  return not p.started or ctx.now < p.started + BRIEF_MS
end

-- Returns how the end of a process that nobody asked to stop counts against its deployment, if it does. One that
-- was warm counts even with code 0, since another would at once take its place.
local function failure_of(ctx, p)
  if not p.started or p.trial then
    return "failed"
  elseif p.reason == "crashed" and releases.is_young(ctx, p) then
    return "early"
  end
  return (p.reason == "hung" or p.warm and releases.is_young(ctx, p)) and "brief"
end

function releases.note_end(ctx, p)
  local deployment, how = deployment_of(ctx, p), failure_of(ctx, p)
  if not (deployment and how) then
    return
  end
  -- Trials back off together, in whatever region they ran.
  deployments.note_failure(
    ctx,
    deployment,
    p.trial and "" or p.region,
    p.id,
    p.error or "it exited with code 0 while it " .. (p.trial and "was on trial" or "was warm"),
    how
  )
  if p.trial and is_pending(ctx, deployment) and deployments.backoff(ctx, deployment, "") >= MOST_TRIALS then
    meta.set(ctx, "pending", nil)
    deployment.failed = true
    deployments.save(ctx, deployment)
  end
end

return releases
