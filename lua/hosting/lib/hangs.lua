-- Tells a server that hangs from a machine that is cut off: the first is silent while its agent is heard.
--
-- A process has alive, its server's last beat; back, when its agent was last heard after a gap; and
-- quiet, while its server is silent for longer than a room may be.
local last_seen = require("rooms.lib.last_seen")
local windows = require("rooms.lib.windows")

local hangs = {}

local SHORTEST_GAP_MS = 2000

local function gap(ctx)
  return math.max(SHORTEST_GAP_MS, 2 * ctx.settings.beat_interval_ms)
end

-- Returns the ms since a time at which a process's server was heard. No outage, of usher or the machine, counts.
local function since(ctx, p, at)
  return ctx.now - math.max(windows.start(ctx, at), windows.of(ctx).resumed_at, p.back or 0, p.started or ctx.now)
end

-- Takes an agent's report, before the process is marked as heard. Returns for how long its server has been silent.
function hangs.silence(ctx, p, report)
  if ctx.now - p.heard > gap(ctx) then
    p.back = ctx.now
  end
  p.alive = p.alive or p.beats and ctx.now or nil
  local silence = math.max(report.silent_ms or 0, p.alive and since(ctx, p, p.alive) or 0)
  p.quiet = silence >= ctx.settings.stale_after_ms or nil
  return silence
end

-- Returns why a process counts as hung, if it does. One with no room has nothing to lose.
function hangs.cause(ctx, p, report, silence)
  if silence < (p.rooms > 0 and ctx.settings.remove_after_ms or ctx.settings.stale_after_ms) then
    return nil
  end
  return (silence == report.silent_ms and "it answered no query for " or "it did not beat or call Health for ")
    .. silence
    .. " ms"
end

-- Reports whether a server has missed a beat or more, and so should get no new room.
function hangs.is_late(ctx, p)
  return p.alive ~= nil and since(ctx, p, p.alive) > gap(ctx)
end

-- Reports whether a server that goes on beating has left one of its rooms out for a whole window.
function hangs.has_dropped(ctx, p, room)
  return room.state.hosted.reported
    and not (p.quiet or hangs.is_late(ctx, p))
    and since(ctx, p, last_seen.time(room.beat)) >= ctx.settings.remove_after_ms
end

return hangs
