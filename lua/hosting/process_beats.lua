-- Notes that each of some hosted processes has beaten, and finds the rooms that it has yet to open.
--
-- Request  processes
-- Reply    opens: by process, each room to open (hosting/lib/hosted.lua)
-- Twice    it answers the same
local deadlines = require("rooms.lib.deadlines")
local hosted = require("hosting.lib.hosted")
local lifecycle = require("hosting.lib.lifecycle")
local operation = require("lib.operation")
local processes = require("hosting.lib.processes")

local MOST_OPENS = 50

local function take_beat(ctx, p)
  local opens = {}
  -- Only its agent can say that a process has started, so beats must not hide that agent's silence.
  if p.status ~= "starting" then
    p.heard, p.stale = ctx.now, nil
  end
  p.alive, p.quiet = ctx.now, nil
  if not p.beats then
    p.beats = true
    for _, room in ipairs(lifecycle.rooms(ctx, p)) do
      hosted.note_sdk(ctx, room)
    end
  end
  for _, name in ipairs(processes.is_up(p) and p.rooms > 0 and processes.unopened(ctx, p, MOST_OPENS) or {}) do
    local room = deadlines.open(ctx, name)
    opens[#opens + 1] = room and hosted.describe(ctx, room) or nil
  end
  processes.save(ctx, p)
  return opens
end

return operation.write(function(ctx, request)
  local opens = {}
  for _, id in ipairs(request.processes) do
    local p = lifecycle.open(ctx, id)
    opens[id] = p and p.status ~= "stopped" and take_beat(ctx, p) or nil
  end
  return { opens = opens }
end)
