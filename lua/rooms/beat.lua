-- Takes beats, as updates of their groups (rooms/lib/beat_group.lua). Where a group has the list of its
-- update already, only its clock moves. That is most beats, so it needs no context and only three keys.
--
-- ARGV   the number of updates; the id of each group, or "" for a report in none; the seq and list of each;
--        and then the changes (rooms/lib/group_update.lua)
-- Reply  the beat interval; 1 when the fleet exists, 2 when it also needs the reaper now, else 0; and then notes
-- Twice  the clock moves again, and a room that is in no group is found as reported
local clock = require("lib.clock")
local context = require("lib.context")
local deadlines = require("rooms.lib.deadlines")
local format = require("lib.format")
local group_update = require("rooms.lib.group_update")
local keys = require("lib.keys")
local last_seen = require("rooms.lib.last_seen")
local memory = require("lib.memory")
local settings = require("lib.settings")

local ARGV, IDS, now = ARGV, 3, clock.now()
local now_text = tostring(now)
local stored_format, interval, stale_after, sweep_at =
  unpack(redis.call("HMGET", keys.meta, "format", "beat_interval_ms", "stale_after_ms", "sweep_at"))
if stored_format ~= format.DIGITS then
  format.check(stored_format)
end

-- A timer that a late reaper has not fired may have a command for a room, which takes that out of its group.
if now_text >= (sweep_at or "") and redis.call("ZRANGEBYSCORE", keys.due, "-inf", now_text, "LIMIT", 0, 1)[1] then
  context.need_all_keys()
  deadlines.catch_up(context.of_fleet(now), 20)
end

local count, fresh_from = tonumber(ARGV[IDS]), last_seen.fresh_from(now, stale_after or settings.STALE_AFTER_MS)
local groups = count > 0 and redis.call("HMGET", keys.beats, unpack(ARGV, IDS + 1, IDS + count))
local moved, size, latest, updates, at = { nil, nil }, 0, {}, nil, IDS + count + 1
local list_at, find = last_seen.list_at, string.find
for position = 1, count do
  local id, seq, list = ARGV[IDS + position], ARGV[at], ARGV[at + 1]
  local stored = latest[id] or groups[position]
  local from = list_at(stored, seq, fresh_from)
  if from and #stored - from + 1 == #list and find(stored, list, from, true) then
    stored = now_text .. seq .. list
    moved[size + 1], moved[size + 2], size, latest[id] = id, stored, size + 2, stored
  else
    updates = updates or {}
    updates[#updates + 1] = { position = position, id = id, seq = seq, list = list, stored = stored }
  end
  at = at + 2
end
if size > 0 and type(redis.pcall("HSET", keys.beats, unpack(moved))) == "table" then
  context.need_all_keys()
  memory.unlock({})
  redis.call("HSET", keys.beats, unpack(moved))
end

local reply = { interval and tonumber(interval) or settings.BEAT_INTERVAL_MS, stored_format and 1 or 0 }
if updates then
  group_update.take_all(now, updates, latest, at, reply)
end
return reply
