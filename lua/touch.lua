-- The common beat: moves the clock and seq of each room whose report has not changed.
--
-- KEYS   the fleet's keys (lib/keys.lua)
-- ARGV   the digests in one string, each once; then for each run of digests that share a seq
--        (lib/stamp.lua), its length and the seq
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

local ARGV, sub, SIZE = ARGV, string.sub, stamp.DIGEST_SIZE
local joined, digests = ARGV[args.FIRST], {}
for i = 1, #joined / SIZE do
  digests[i] = sub(joined, (i - 1) * SIZE + 1, i * SIZE)
end
local stamps = joined ~= "" and redis.call("HMGET", keys.beats, unpack(digests))
local now, fresh_from = tostring(args.now), stamp.fresh_from(args.now, fleet.settings.stale_after_ms)

local reply, misses = { fleet.settings.beat_interval_ms }, 1
local moved, moves = {}, 0
local last = 0
for run = args.FIRST + 1, #ARGV, 2 do
  local first, seq = last + 1, ARGV[run + 1]
  local new, approved = now .. seq, nil
  last = last + ARGV[run]
  for i = first, last do
    -- Rooms that beat together have the same stamp, so most need no second look.
    local stored = stamps[i]
    if stored == approved or stored and stored >= fresh_from and not stamp.is_older(seq, stored) then
      approved, moves = stored, moves + 2
      moved[moves - 1] = digests[i]
      moved[moves] = new
    else
      misses = misses + 1
      reply[misses] = i - 1
    end
  end
end
if moves > 0 and type(redis.pcall("HSET", keys.beats, unpack(moved))) == "table" then
  require("lib.memory").unlock()
  redis.call("HSET", keys.beats, unpack(moved))
end
return reply
