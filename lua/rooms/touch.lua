-- The common beat: moves the clock and seq of each roll in which nothing has changed (rooms/lib/roll.lua).
--
-- ARGV   the id of each roll, then the call of each
-- Reply  the beat interval; then for each roll that needs beat.lua, its position from 0 and the roll as
--        it is now, or "" if all of its reports are needed
-- Twice  the clock moves again
local context = require("lib.context")
local due = require("rooms.lib.due")
local keys = require("lib.keys")
local roll = require("rooms.lib.roll")
local stamp = require("rooms.lib.stamp")

local ctx = context.of_fleet()
due.apply(ctx)

local ARGV, TIME_SIZE, find, first = ARGV, stamp.TIME_SIZE, string.find, context.FIRST_ARGUMENT
local count = (#ARGV - first + 1) / 2
local rolls = count > 0 and redis.call("HMGET", keys.beats, unpack(ARGV, first, first + count - 1))
local now, fresh_from = ctx.now_text, stamp.fresh_from(ctx.now, ctx.settings.stale_after_ms)

local reply, misses = { ctx.settings.beat_interval_ms }, 1
local moved, moves, latest = {}, 0, {}
for i = 0, count - 1 do
  local id, call = ARGV[first + i], ARGV[first + count + i]
  local stored = latest[id] or rolls[i + 1]
  local size = stored and #stored - TIME_SIZE
  -- With no seq, and no change, one comparison decides.
  local same = size == #call and stored >= fresh_from and find(stored, call, -size, true)
  if not same then
    local seq, list = roll.split(call)
    size = roll.open_size(stored, seq, fresh_from)
    same = roll.has_list(stored, size, list)
    if same then
      latest[id] = now .. call
    end
  end
  if same then
    moves = moves + 2
    moved[moves - 1], moved[moves] = id, latest[id] or now .. call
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
