-- Notes that each of some hosted processes has beaten, and finds the rooms that it has yet to open.
--
-- KEYS   the fleet's keys (lib/keys.lua)
-- ARGV   the ids of the processes
-- Reply  for each process: each room to open (hosting/lib/hosted.lua)
-- Twice  it answers the same
local args = require("lib.args")
local deadlines = require("rooms.lib.deadlines")
local hosted = require("hosting.lib.hosted")
local lifecycle = require("hosting.lib.lifecycle")
local processes = require("hosting.lib.processes")
local rooms = require("rooms.lib.rooms")

local MOST_OPENS = 50

local function hear(p, reply)
  -- Only its agent can say that a process has started, so beats must not hide that agent's silence.
  if p.status ~= "starting" then
    p.heard, p.stale = args.now, nil
  end
  if not p.beats then
    p.beats = true
    for _, room in ipairs(lifecycle.rooms(p)) do
      hosted.note_sdk(room)
    end
  end
  for _, name in ipairs(processes.is_up(p) and p.rooms > 0 and processes.unopened(p, MOST_OPENS) or {}) do
    local room = deadlines.open(name)
    reply[#reply + 1] = room and hosted.describe(room) or nil
  end
  processes.save(p)
end

local replies = {}
for i, id in ipairs(args.rest()) do
  local p = lifecycle.open(id)
  replies[i] = {}
  if p and p.status ~= "stopped" then
    hear(p, replies[i])
  end
end
rooms.commit()
return replies
