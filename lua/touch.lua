-- The common beat: moves the clock and seq of each room whose report has not changed.
--
-- KEYS   the fleet's keys (lib/keys.lua)
-- ARGV   the rooms' names, then as many marks (lib/stamp.lua)
-- Reply  the beat interval, then the position from 0 of each room that needs beat.lua
-- Twice  the clock moves again
local args = require("lib.args")
local fleet = require("lib.fleet")
local keys = require("lib.keys")
local stamp = require("lib.stamp")

local ARGV, sub = ARGV, string.sub
local DIGEST_SIZE, MARK_FROM = stamp.DIGEST_SIZE, stamp.TIME_SIZE + 1

local count = (#ARGV - args.FIRST + 1) / 2
local before = args.FIRST - 1
local stamps = count > 0 and redis.call("HMGET", keys.beats, unpack(ARGV, args.FIRST, before + count))

-- A stamp starts with its time, so it compares with a time as a string.
local now, fresh_from = tostring(args.now), tostring(args.now - fleet.settings.stale_after_ms + 1)

-- A room named twice goes to beat.lua, which takes its reports in order.
local seen = {}

local reply, misses = { fleet.settings.beat_interval_ms }, 1
local moved, moves = {}, 0
for i = 1, count do
  local name, mark, stored = ARGV[before + i], ARGV[before + count + i], stamps[i]
  local last = stored and stored >= fresh_from and not seen[name] and sub(stored, MARK_FROM)
  if last and (last == mark or mark > last and sub(mark, 1, DIGEST_SIZE) == sub(last, 1, DIGEST_SIZE)) then
    moved[moves + 1], moved[moves + 2], moves = name, now .. mark, moves + 2
  else
    misses = misses + 1
    reply[misses] = i - 1
  end
  seen[name] = true
end
if moves > 0 then
  redis.call("HSET", keys.beats, unpack(moved))
end
return reply
