-- The common beat: moves the clock and seq of each room whose report has not changed.
--
-- KEYS   the fleet's keys (lib/keys.lua)
-- ARGV   the number of digests; the digests, each once; then for each run of digests that share a
--        seq (lib/stamp.lua), its length and the seq
-- Reply  the beat interval, then the position from 0 of each report that needs beat.lua
-- Twice  the clock moves again
local args = require("lib.args")
local fleet = require("lib.fleet")
local keys = require("lib.keys")
local stamp = require("lib.stamp")

-- A timer that is due may have a command for one of these rooms, which turns its short cut off.
if redis.call("ZRANGEBYSCORE", keys.due, "-inf", args.now, "LIMIT", 0, 1)[1] then
  require("lib.deadlines").catch_up(20)
end

local ARGV = ARGV
local before, count = args.FIRST, tonumber(ARGV[args.FIRST])
local stamps = count > 0 and redis.call("HMGET", keys.beats, unpack(ARGV, before + 1, before + count))
local now, fresh_from = tostring(args.now), stamp.fresh_from(args.now, fleet.settings.stale_after_ms)

local reply, misses = { fleet.settings.beat_interval_ms }, 1
local moved, moves = {}, 0
local last = 0
for run = before + count + 1, #ARGV, 2 do
  local first, seq = last + 1, ARGV[run + 1]
  local new, approved = now .. seq, nil
  last = last + ARGV[run]
  for i = first, last do
    -- Rooms that beat together have the same stamp, so most need no second look.
    local stored = stamps[i]
    if stored == approved or stored and stored >= fresh_from and not stamp.is_older(seq, stored) then
      approved, moves = stored, moves + 2
      moved[moves - 1] = ARGV[before + i]
      moved[moves] = new
    else
      misses = misses + 1
      reply[misses] = i - 1
    end
  end
end
if moves > 0 then
  redis.call("HSET", keys.beats, unpack(moved))
end
return reply
