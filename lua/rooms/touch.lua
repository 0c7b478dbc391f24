-- The common beat: moves the clock and seq of each group in which nothing has changed (rooms/lib/beat_group.lua).
--
-- ARGV   the id of each group, then the update of each
-- Reply  the beat interval; then for each group that needs beat.lua, its position from 0 and the group as
--        it is now, or "" if all of its reports are needed
-- Twice  the clock moves again
local beat_group = require("rooms.lib.beat_group")
local context = require("lib.context")
local due = require("rooms.lib.due")
local keys = require("lib.keys")
local last_seen = require("rooms.lib.last_seen")

local ctx = context.of_fleet()
due.apply(ctx)

local ARGV, TIME_SIZE, find, first = ARGV, last_seen.TIME_SIZE, string.find, context.FIRST_ARGUMENT
local count = (#ARGV - first + 1) / 2
local groups = count > 0 and redis.call("HMGET", keys.beats, unpack(ARGV, first, first + count - 1))
local now, fresh_from = ctx.now_text, last_seen.fresh_from(ctx.now, ctx.settings.stale_after_ms)

local reply, misses = { ctx.settings.beat_interval_ms }, 1
local moved, moves, latest = {}, 0, {}
for i = 0, count - 1 do
  local id, update = ARGV[first + i], ARGV[first + count + i]
  local stored = latest[id] or groups[i + 1]
  local size = stored and #stored - TIME_SIZE
  -- With no seq, and no change, one comparison decides.
  local same = size == #update and stored >= fresh_from and find(stored, update, -size, true)
  if not same then
    local seq, list = beat_group.split(update)
    size = beat_group.open_size(stored, seq, fresh_from)
    same = beat_group.has_list(stored, size, list)
    if same then
      latest[id] = now .. update
    end
  end
  if same then
    moves = moves + 2
    moved[moves - 1], moved[moves] = id, latest[id] or now .. update
  else
    misses = misses + 2
    reply[misses - 1], reply[misses] = i, size and stored or ""
  end
end
if moves > 0 and type(redis.pcall("HSET", keys.beats, unpack(moved))) == "table" then
  require("lib.memory").unlock(ctx)
  redis.call("HSET", keys.beats, unpack(moved))
end
return reply
