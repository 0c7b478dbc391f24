-- Takes the updates whose list differs from their group's (rooms/lib/beat_group.lua).
--
-- An update's change is in ARGV: the update's position, the numbers of runs and of reports, the runs, and
-- the reports. A run is a part of the list that the group should have already. Every other room of the list
-- has a report: name, profile, counts (rooms/lib/record.lua), roster, and details (for "ended", the result).
--
-- A note has the positions of an update and of one of its reports, and what rooms/lib/reports.lua says. Or it
-- has the group's list: after "again" if the update lacked reports, after "list" if some rooms stayed out.
local beat_group = require("rooms.lib.beat_group")
local context = require("lib.context")
local keys = require("lib.keys")
local last_seen = require("rooms.lib.last_seen")
local meta = require("lib.meta")
local player_index = require("seats.lib.player_index")
local record = require("rooms.lib.record")
local reports = require("rooms.lib.reports")
local rooms = require("rooms.lib.rooms")
local text = require("lib.text")
local writes = require("lib.writes")

local group_update = {}

local ARGV, REPORT_SIZE, find = ARGV, 5, string.find

-- Tells each update where its runs and reports are, and returns the records of their rooms by name.
local function read_changes(updates, at)
  local numbers, names, records, waiting = text.numbers, {}, {}, 1
  while ARGV[at] do
    local position, reports_at = numbers[ARGV[at]], at + 3 + numbers[ARGV[at + 1]]
    local last = reports_at + numbers[ARGV[at + 2]] * REPORT_SIZE - 1
    while updates[waiting] and updates[waiting].position < position do
      waiting = waiting + 1
    end
    local update = updates[waiting]
    if update and update.position == position then
      update.runs_at, update.reports_at, update.last = at + 3, reports_at, last
      for name_at = reports_at, last, REPORT_SIZE do
        names[#names + 1] = ARGV[name_at]
      end
    end
    at = last + 1
  end
  for i, stored in ipairs(writes.read_many(keys.rooms, names)) do
    records[names[i]] = stored
  end
  return records
end

-- Reports whether every room that has no report is in the group as the update has it.
local function is_complete(update, stored, list_at)
  if not update.runs_at then
    return false
  end
  for at = update.runs_at, update.reports_at - 1 do
    if not (list_at and find(stored, ARGV[at], list_at, true)) then
      return false
    end
  end
  return true
end

-- Stores a report that gives the rules nothing to judge, and reports whether it is one.
local function store(ctx, records, id, at)
  local name, profile, counts, roster, details = ARGV[at], ARGV[at + 1], ARGV[at + 2], ARGV[at + 3], ARGV[at + 4]
  local old = ctx.loaded[name] == nil and records[name]
  local new, roster_at = record.with_report(old, id, profile, counts, roster, details)
  if not new or ctx.judges_rosters and string.sub(old, roster_at, -2) ~= roster then
    return false
  end
  records[name], ctx.hashes[keys.rooms][name] = new, new
  text.compare_rosters(ctx, old, roster_at, #old - 1, roster, player_index.set, name)
  return true
end

-- Takes a report by every rule. Its room leaves the group, and may join it again afterwards.
local function judge(ctx, records, update, note, name, ...)
  rooms.offer(ctx, name, records[name])
  local room = rooms.load(ctx, name)
  -- A room in no group may have had a report earlier in this call, which gives no right to join this one.
  if room and (room.group == update.id or room.group == beat_group.NONE) then
    update.size_left = update.size_left - (room.group == update.id and beat_group.entry_size(name) or 0)
    rooms.leave_group(ctx, room)
  end
  reports.take(ctx, note, name, update.seq, ...)
end

-- Lets go of the rooms that the update leaves out, which keep the last-seen value that they have. Takes
-- in the judged rooms that need nothing more. Returns the group's new list.
local function regroup(ctx, update, judged)
  local id, list = update.id, update.list
  local size, joined = 0, {}
  for _, name in ipairs(judged) do
    joined[name] = rooms.join_group(ctx, name, id)
    size = size + (joined[name] and beat_group.entry_size(name) or math.huge)
  end
  local stayed = beat_group.list(ctx.groups[id])
  -- By size: only judged rooms have left, all of those have joined, and the group has no room besides.
  if #stayed == update.size_left and #stayed + size == #list then
    return list
  end
  for _, name in beat_group.entries(stayed) do
    if not beat_group.has(list, name) then
      rooms.leave_group(ctx, rooms.load(ctx, name))
    end
  end
  local entries = {}
  for entry, name in beat_group.entries(list) do
    entries[#entries + 1] = (joined[name] or beat_group.has(stayed, name)) and entry or nil
  end
  return table.concat(entries)
end

local function take(ctx, records, update, reply)
  local id, list, judged = update.id, update.list, nil
  local stored = ctx.groups[id]
  local list_at = last_seen.list_at(stored, update.seq, ctx.fresh_from)
  if not is_complete(update, stored, list_at) then
    reply[#reply + 1] = { update.position, 0, "again", list_at and beat_group.list(stored) or "" }
    return
  end
  local size = list_at and #stored - list_at + 1 or 0
  for at = update.reports_at, update.last, REPORT_SIZE do
    if not (list_at and store(ctx, records, id, at)) then
      local function note(...)
        reply[#reply + 1] = { update.position, (at - update.reports_at) / REPORT_SIZE + 1, ... }
      end
      judged, update.size_left = judged or {}, update.size_left or size
      judged[#judged + 1] = ARGV[at]
      judge(ctx, records, update, note, unpack(ARGV, at, at + REPORT_SIZE - 1))
    end
  end
  if id == "" then
    return
  elseif judged or size ~= #list then
    list = regroup(ctx, update, judged or {})
  end
  if list ~= update.list then
    reply[#reply + 1] = { update.position, 0, "list", list }
  end
  if list ~= "" then
    beat_group.set(ctx, id, ctx.now_text .. update.seq .. list)
  end
end

-- Takes updates in order, and commits. moved has the groups whose clocks this call has moved.
-- The changes start at ARGV[at].
function group_update.take_all(now, updates, moved, at, reply)
  local ctx, records = context.of_fleet(now), read_changes(updates, at)
  ctx.fresh_from = last_seen.fresh_from(now, ctx.settings.stale_after_ms)
  ctx.judges_rosters = ctx.settings.reconnect_ms > 0 or ctx.settings.player_events > 0
  for _, update in ipairs(updates) do
    ctx.groups[update.id] = moved[update.id] or update.stored
  end
  for _, update in ipairs(updates) do
    take(ctx, records, update, reply)
  end
  player_index.prepare(ctx)
  meta.commit(ctx)
  reply[2] = ctx.needs_sweep and 2 or ctx.exists and 1 or 0
end

return group_update
