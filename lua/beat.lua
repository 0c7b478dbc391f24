-- Takes whole reports: those that are new or changed, or whose room must be told something.
--
-- KEYS   the fleet's keys (lib/keys.lua)
-- ARGV   for each report: name, digest, seq (lib/stamp.lua), profile (lib/record.lua), player_count
--        or "", the number of players listed or "", the roster, and the details (for "ended", the
--        result)
-- Reply  the beat interval; 1 when the fleet exists, else 0; then notes: the report's position from
--        0, and either "error", code and message, or a command's name and arguments
-- Twice  the second run finds each room as reported
local args = require("lib.args")
local fleet = require("lib.fleet")
local keys = require("lib.keys")
local player_index = require("lib.player_index")
local record = require("lib.record")
local stamp = require("lib.stamp")
local text = require("lib.text")
local writes = require("lib.writes")

local ARGV, SIZE = ARGV, 8
local now, fresh_from = tostring(args.now), stamp.fresh_from(args.now, fleet.settings.stale_after_ms)

local names, first = {}, args.FIRST
for i = 1, (#ARGV - first + 1) / SIZE do
  names[i] = ARGV[first + (i - 1) * SIZE]
end
local records = writes.read_many(keys.rooms, names)
local stamps, fields = record.read_stamps(names, records)

local function report(i)
  local at = first + (i - 1) * SIZE
  return ARGV[at], ARGV[at + 1], ARGV[at + 2], ARGV[at + 3], ARGV[at + 4], ARGV[at + 5], ARGV[at + 6], ARGV[at + 7]
end

-- First the reports that can change nothing but a fresh room's roster and details.
local splice, is_older, compare_rosters, index = record.splice, stamp.is_older, text.compare_rosters, player_index.set
local holds_for_leavers = fleet.settings.reconnect_ms > 0
local new_records, new_stamps, old_fields, spliced = {}, {}, {}, 0
local met, others, other_names = {}, {}, {}
for i = 1, #names do
  local name, digest, seq, profile, count, listed, players, details = report(i)
  local stored, new, roster_at = records[i], nil, nil
  if stored and not met[name] and stamps[i] >= fresh_from and not is_older(seq, stamps[i]) then
    new, roster_at = splice(stored, now, digest, profile, count, listed, players, details)
  end
  met[name] = true
  if new and (not holds_for_leavers or string.sub(stored, roster_at, -2) == players) then
    spliced = spliced + 1
    old_fields[spliced] = fields[i]
    new_records[2 * spliced - 1], new_stamps[2 * spliced - 1] = name, digest
    new_records[2 * spliced], new_stamps[2 * spliced] = new, now .. seq
    compare_rosters(stored, roster_at, #stored - 1, players, index, name)
  else
    others[#others + 1] = i
    other_names[#others] = name
  end
end
player_index.prepare()
writes.call("HSET", keys.rooms, new_records)
writes.call("HDEL", keys.beats, old_fields)
writes.call("HSET", keys.beats, new_stamps)
writes.flush()

local reply = { fleet.settings.beat_interval_ms, 0 }
if #others > 0 then
  -- Setting these up costs as much as several reports, so a call that needs none does without.
  local reports, rooms = require("lib.reports"), require("lib.rooms")
  local position
  local function note(...)
    reply[#reply + 1] = { position, ... }
  end
  rooms.preload(other_names)
  for _, i in ipairs(others) do
    position = i - 1
    reports.take(note, report(i))
  end
  rooms.commit()
end
reply[2] = fleet.exists and 1 or 0
return reply
