-- Which deployment is current, and which is on trial.
local args = require("lib.args")
local deadlines = require("rooms.lib.deadlines")
local deployments = require("hosting.lib.deployments")
local fleet = require("lib.fleet")
local hosting = require("hosting.lib.hosting")
local meta = require("lib.meta")
local signals = require("lib.signals")

local releases = {}

local MOST_TRIALS, BRIEF_MS = 3, 10000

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

-- Returns the region and the runtime in which the fleet last started a process for players, if it has.
function releases.home()
  return string.match(hosting.text("home") or "", "^(%S+) (%S+)$")
end

function releases.note_start(p)
  if not p.trial then
    hosting.put_text("home", p.region .. " " .. p.runtime)
  end
  local deployment = not p.orphan and deployments.get(p.version)
  if deployment then
    deployments.note_start(deployment, p.region)
    if p.trial and is_pending(deployment) then
      releases.activate(deployment)
    end
  end
end

-- Takes the end of a process that nobody asked to stop. It is a failure if the process never started, or
-- was warm and ended soon after, since another would at once take its place.
function releases.note_end(p)
  local deployment = not p.orphan and deployments.get(p.version)
  if not deployment or p.started and not (p.warm and args.now < p.started + BRIEF_MS) then
    return
  end
  -- Trials back off together, in whatever region they ran.
  deployments.note_failure(
    deployment,
    p.trial and "" or p.region,
    p.id,
    p.error or "it exited with code 0 while it was warm",
    p.started and "brief" or "failed"
  )
  if p.trial and is_pending(deployment) and deployments.backoff(deployment, "") >= MOST_TRIALS then
    meta.set("pending", nil)
    deployment.failed = true
    deployments.save(deployment)
  end
end

return releases
