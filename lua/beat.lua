-- Takes whole reports: those that are new or changed, or whose room must be told something.
--
-- KEYS   the fleet's keys (lib/keys.lua)
-- ARGV   for each report: name, digest, seq (lib/stamp.lua), profile (lib/record.lua), player_count
--        or "", the number of players listed or "", the roster, and the details (for "ended", the
--        result)
-- Reply  1 when the fleet exists, else 0; then notes: the report's position from 0, and either "error", code and
--        message, or a command's name and arguments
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

local function report(i)
  return unpack(ARGV, args.FIRST + (i - 1) * SIZE, args.FIRST + i * SIZE - 1)
end

local names = {}
for i = 1, (#ARGV - args.FIRST + 1) / SIZE do
  names[i] = ARGV[args.FIRST + (i - 1) * SIZE]
end
local records = writes.read_many(keys.rooms, names)
local stamps, fields = record.read_stamps(names, records)
local new_records, new_stamps = writes.hash(keys.rooms), writes.hash(keys.beats)

-- Takes a report that can change nothing but a fresh room's roster and details, and reports whether
-- it was one.
local function splice(i, name, digest, seq, profile, count, listed, players, details)
  if not records[i] or stamps[i] < fresh_from or stamp.is_older(seq, stamps[i]) then
    return false
  end
  local spliced, before = record.splice(records[i], now, digest, profile, count, listed, players, details)
  if not spliced or before ~= players and fleet.settings.reconnect_ms > 0 then
    return false
  end
  new_records[name], new_stamps[fields[i]] = spliced, false
  new_stamps[digest] = now .. seq
  if before ~= players then
    text.compare_rosters(before, players, player_index.set, name)
  end
  return true
end

local met, others, other_names = {}, {}, {}
for i, name in ipairs(names) do
  if met[name] or not splice(i, report(i)) then
    others[#others + 1] = i
    other_names[#others] = name
  end
  met[name] = true
end
player_index.prepare()
writes.flush()

local reply = { 0 }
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
reply[1] = fleet.exists and 1 or 0
return reply
