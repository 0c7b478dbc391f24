-- Which deployment is current, and which is on trial.
local deadlines = require("rooms.lib.deadlines")
local deployments = require("hosting.lib.deployments")
local hosting = require("hosting.lib.hosting")
local meta = require("lib.meta")
local signals = require("lib.signals")

local releases = {}

local MOST_TRIALS, BRIEF_MS = 3, 10000

local function is_pending(ctx, deployment)
  return ctx.meta.pending == tostring(deployment.version)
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

function releases.note_start(ctx, p)
  if not p.trial then
    hosting.put_text(ctx, "home", p.region .. " " .. p.runtime)
  end
  local deployment = not p.orphan and deployments.get(ctx, p.version)
  if deployment then
    deployments.note_start(ctx, deployment, p.region)
    if p.trial and is_pending(ctx, deployment) then
      releases.activate(ctx, deployment)
    end
  end
end

-- Takes the end of a process that nobody asked to stop. It is a failure if the process never started, or
-- was warm and ended soon after, since another would at once take its place.
function releases.note_end(ctx, p)
  local deployment = not p.orphan and deployments.get(ctx, p.version)
  if not deployment or p.started and not (p.warm and ctx.now < p.started + BRIEF_MS) then
    return
  end
  -- Trials back off together, in whatever region they ran.
  deployments.note_failure(
    ctx,
    deployment,
    p.trial and "" or p.region,
    p.id,
    p.error or "it exited with code 0 while it was warm",
    p.started and "brief" or "failed"
  )
  if p.trial and is_pending(ctx, deployment) and deployments.backoff(ctx, deployment, "") >= MOST_TRIALS then
    meta.set(ctx, "pending", nil)
    deployment.failed = true
    deployments.save(ctx, deployment)
  end
end

return releases
