-- Which deployment is current, and which is on trial.
local args = require("lib.args")
local deadlines = require("lib.deadlines")
local deployments = require("lib.deployments")
local fleet = require("lib.fleet")
local meta = require("lib.meta")
local signals = require("lib.signals")

local releases = {}

local MOST_TRIALS = 3

local function is_pending(deployment)
  return fleet.meta.pending == tostring(deployment.version)
end

-- Makes a deployment current. One that is pending no longer is, or it would undo this.
function releases.activate(deployment)
  meta.set("pending", nil)
  if fleet.meta.current ~= tostring(deployment.version) then
    meta.set("current", deployment.version)
    deployment.activated = args.now
    deadlines.start_review()
  end
  deployment.failed, deployment.backoff = nil, deployment.backoff and {}
  deployments.save(deployment)
  signals.fleet()
end

function releases.note_start(p)
  local deployment = not p.orphan and deployments.get(p.version)
  if deployment then
    deployments.note_start(deployment, p.region)
    if p.trial and is_pending(deployment) then
      releases.activate(deployment)
    end
  end
end

function releases.note_failure(p)
  local deployment = not p.orphan and deployments.get(p.version)
  if not deployment then
    return
  end
  -- Trials back off together, in whatever region they ran.
  deployments.note_failure(deployment, p.trial and "" or p.region, p.id, p.error, true)
  if p.trial and is_pending(deployment) and deployments.backoff(deployment, "") >= MOST_TRIALS then
    meta.set("pending", nil)
    deployment.failed = true
    deployments.save(deployment)
  end
end

return releases
