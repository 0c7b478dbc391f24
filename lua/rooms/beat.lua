-- Takes whole reports: those that are new or changed, or whose room must be told something.
--
-- ARGV   the numbers of groups and of reports; each group's id (rooms/lib/beat_group.lua), or "" for a report in none;
--        each report's name; then for each group: its update, the list that it should have or "", and how many
--        of the reports are its own. After these come, for each of them: profile, counts (rooms/lib/record.lua),
--        the roster, and the details (for "ended", the result)
-- Reply  the beat interval; 1 when the fleet exists, else 0; then notes: the group's position and the report's
--        in it, from 0, and either "error", code and message; "warning" and message; a command's name and
--        arguments; or "again" when the group has another list, and then the group as touch.lua would give it
-- Twice  the second run finds each room as reported, or says "again"
local beat_group = require("rooms.lib.beat_group")
local context = require("lib.context")
local due = require("rooms.lib.due")
local keys = require("lib.keys")
local last_seen = require("rooms.lib.last_seen")
local meta = require("lib.meta")
local player_index = require("seats.lib.player_index")
local record = require("rooms.lib.record")
local text = require("lib.text")
local writes = require("lib.writes")

local ctx = context.of_fleet()
due.apply(ctx)

local ARGV, GROUP_SIZE, REPORT_SIZE = ARGV, 3, 4
local now, fresh_from = ctx.now_text, last_seen.fresh_from(ctx.now, ctx.settings.stale_after_ms)

-- Roll i has its id at ARGV[ids + i], and report i its name at ARGV[names + i].
local group_count, report_count = tonumber(ARGV[context.FIRST_ARGUMENT]), tonumber(ARGV[context.FIRST_ARGUMENT + 1])
local ids = context.FIRST_ARGUMENT + 1
local names = ids + group_count
local groups = writes.read_many(keys.beats, ARGV, ids + 1, names)
local records = writes.read_many(keys.rooms, ARGV, names + 1, names + report_count)

local splice, compare_rosters, index = record.splice, text.compare_rosters, player_index.set
local holds_for_leavers = ctx.settings.reconnect_ms > 0
local spliced, roster_starts = {}, {}

-- Reports whether a group has the same rooms as before, and each report changes nothing but its room's
-- roster and details. Their new records are then in spliced.
local function is_calm(id, stored, at, first, last)
  local seq, list = beat_group.split(ARGV[at])
  local seen, size = ARGV[at + 1], id ~= "" and beat_group.open_size(stored, seq, fresh_from)
  if size ~= #list or seen ~= "" and not beat_group.has_list(stored, size, seen) then
    return false
  end
  at = at + GROUP_SIZE
  for i = first, last do
    local old, players = records[i], ARGV[at + 2]
    local new, roster_at = splice(old, now, id, ARGV[at], ARGV[at + 1], players, ARGV[at + 3])
    if not new or holds_for_leavers and string.sub(old, roster_at, -2) ~= players then
      return false
    end
    spliced[i], roster_starts[i], at = new, roster_at, at + REPORT_SIZE
  end
  return true
end

-- First the groups that are calm. What was read is outdated for a group or room that comes a second time.
local new_records, new_groups, others, met_groups, met_rooms = {}, {}, {}, {}, {}
local at, last = names + report_count + 1, 0
for position = 1, group_count do
  local id, first = ARGV[ids + position], last + 1
  last = last + ARGV[at + 2]
  local met = met_groups[id]
  met_groups[id] = true
  for i = names + first, names + last do
    met = met or met_rooms[ARGV[i]]
    met_rooms[ARGV[i]] = true
  end
  if not met and is_calm(id, groups[position], at, first, last) then
    local size = #new_groups
    new_groups[size + 1], new_groups[size + 2] = id, now .. ARGV[at]
    for i = first, last do
      local name, old = ARGV[names + i], records[i]
      size = #new_records
      new_records[size + 1], new_records[size + 2] = name, spliced[i]
      compare_rosters(
        ctx,
        old,
        roster_starts[i],
        #old - 1,
        ARGV[at + GROUP_SIZE + (i - first) * REPORT_SIZE + 2],
        index,
        name
      )
    end
  else
    others[#others + 1] =
      { position = position, id = id, at = at, names = { unpack(ARGV, names + first, names + last) } }
  end
  at = at + GROUP_SIZE + (last - first + 1) * REPORT_SIZE
end
player_index.prepare(ctx)
writes.call(ctx, "HSET", keys.rooms, new_records)
writes.call(ctx, "HSET", keys.beats, new_groups)
writes.flush(ctx)

local reply = { ctx.settings.beat_interval_ms, 0 }
if #others > 0 then
  -- Setting these up costs as much as several reports, so a call that needs none does without.
  local clocks = require("rooms.lib.clocks")
  local reports = require("rooms.lib.reports")
  local rooms = require("rooms.lib.rooms")
  local group_update = require("rooms.lib.group_update")
  local wanted = {}
  for _, other in ipairs(others) do
    for _, name in ipairs(other.names) do
      wanted[#wanted + 1] = name
    end
  end
  rooms.preload(ctx, wanted)

  local current, seq, report
  local function note(...)
    reply[#reply + 1] = { current.position - 1, report - 1, ... }
  end
  local function take(i)
    local from = current.at + GROUP_SIZE + (i - 1) * REPORT_SIZE
    report = i
    reports.take(ctx, note, current.names[i], seq, unpack(ARGV, from, from + REPORT_SIZE - 1))
  end
  for _, other in ipairs(others) do
    local id, seen = other.id, ARGV[other.at + 1]
    local its_seq, list = beat_group.split(ARGV[other.at])
    current, seq, report = other, its_seq, 1
    local stored = seen ~= "" and clocks.get_group(ctx, id)
    local size = beat_group.open_size(stored, seq, fresh_from)
    if id == "" then
      take(1)
    elseif seen ~= "" and not beat_group.has_list(stored, size, seen) then
      note("again", size and stored or "")
    else
      group_update.take(ctx, id, seq, list, other.names, take)
    end
  end
  meta.commit(ctx)
end
reply[2] = ctx.exists and 1 or 0
return reply
