-- Loads, saves and removes rooms, and keeps every index in step with them.
local args = require("lib.args")
local clocks = require("rooms.lib.clocks")
local commands = require("rooms.lib.commands")
local events = require("lib.events")
local free_index = require("seats.lib.free_index")
local holds = require("seats.lib.holds")
local keys = require("lib.keys")
local meta = require("lib.meta")
local placement = require("rooms.lib.placement")
local player_index = require("seats.lib.player_index")
local record = require("rooms.lib.record")
local roll = require("rooms.lib.roll")
local roster = require("rooms.lib.roster")
local sessions = require("rooms.lib.sessions")
local stamp = require("rooms.lib.stamp")
local text = require("lib.text")
local windows = require("rooms.lib.windows")
local writes = require("lib.writes")

local rooms = {}

local numbers = text.numbers
local records, due = writes.hash(keys.rooms), writes.sorted(keys.due)
local instances = writes.counters(keys.instances)

-- Rooms by name, false when there is none; the rooms to save; and those to index again.
local loaded, changed, unindexed = {}, {}, {}

-- Takes a record and a stamp that were read in bulk, unless the script knows better.
function rooms.offer(name, stored, beat)
  if loaded[name] ~= nil then
    return
  end
  local room = stored and record.decode(name, stored)
  if room then
    clocks.attach(room, beat)
    free_index.remember(room)
  end
  loaded[name] = room
end

-- Loads rooms with two commands.
function rooms.preload(names)
  local stored = writes.read_many(keys.rooms, names)
  local stamps = record.read_stamps(names, stored)
  for i = 1, #names do
    rooms.offer(names[i], stored[i], stamps[i])
  end
end

-- Reads a page of rooms. Returns the next cursor, and lists of names, records and stamps.
function rooms.scan(cursor, size)
  local page, names, stored = redis.call("HSCAN", keys.rooms, cursor, "COUNT", meta.share(size)), {}, {}
  for i = 1, #page[2] / 2 do
    names[i], stored[i] = page[2][2 * i - 1], page[2][2 * i]
  end
  return page[1], names, stored, record.read_stamps(names, stored)
end

-- Returns a room as it is stored. Scripts use deadlines.open, which also judges the time.
function rooms.load(name)
  if loaded[name] == nil then
    rooms.preload({ name })
  end
  return loaded[name]
end

-- Takes a room off its roll, so that its next report is taken whole, and keeps it from boarding one.
function rooms.step_off(room)
  room.may_board = false
  if room.roll ~= roll.NONE then
    clocks.detach(room)
    changed[room.name] = room
  end
end

-- Puts a room on a roll, if it has just had its report and needs nothing more. Reports whether it did.
-- The caller writes the roll.
function rooms.board(name, id)
  local room = loaded[name]
  if not (room and room.may_board) then
    return false
  end
  room.roll, room.may_board, changed[name] = id, false, room
  return true
end

-- Judges a room again after a change, as of now or of an earlier time, and has it saved.
function rooms.update(room, at)
  local players, held, was, was_due = room.players, room.held, room.placement, room.due
  placement.judge(room, at or args.now)
  if room.players ~= players then
    meta.add("players", numbers[room.players] - numbers[players])
  end
  if room.held ~= held then
    meta.add("held", numbers[room.held] - numbers[held])
  end
  if room.due ~= was_due then
    due[room.name] = room.due ~= "" and room.due
  end
  if room.placement == "session_closing" and was ~= room.placement then
    events.room("room.closing", room, "reason", room.marks and room.marks.closing or "server")
  end
  if commands.pending(room) then
    rooms.step_off(room)
  end
  changed[room.name], unindexed[room.name] = room, room
end

local function count_for(instance, change)
  instances[instance] = (instances[instance] or 0) + change
end

-- Adds a room that has no seats counted yet, as if it had just beaten.
function rooms.insert(room)
  room.was_free, room.roll, room.waits_in = false, roll.NONE, false
  room.beat, room.opened = tostring(args.now), true
  loaded[room.name], changed[room.name] = room, room
  count_for(room.instance, 1)
  windows.expect_sweeps()
  meta.add("rooms", 1)
end

-- Adds a room from a backup, with its seats and its last beat.
function rooms.restore(room, beat)
  rooms.insert(room)
  room.beat = stamp.time(beat) <= args.now and beat or room.beat
  meta.add("players", tonumber(room.players))
  meta.add("held", tonumber(room.held))
  due[room.name] = room.due ~= "" and room.due
  roster.remember(room)
  rooms.update(room)
end

function rooms.create(name, profile)
  local room = record.new(name, args.now)
  record.set_profile(room, profile)
  rooms.insert(room)
  events.room("room.created", room)
  return room
end

-- Beats for a room whose server does not.
function rooms.touch(room)
  rooms.step_off(room)
  room.beat = tostring(args.now)
  if room.stale ~= "" then
    room.stale = ""
    rooms.update(room)
  end
  clocks.save(room)
end

-- Has change() give a room another instance.
function rooms.move(room, change)
  count_for(room.instance, -1)
  change()
  count_for(room.instance, 1)
  rooms.touch(room)
  rooms.update(room)
end

-- Takes a room out of the fleet, as of now or of an earlier time. One that usher was closing goes for
-- that reason. One that only went silent may come back with its next beat.
function rooms.remove(room, reason, result, at)
  local name, confirmed = room.name, reason == "ended"
  reason = room.marks and room.marks.closing or reason
  roster.forget(room)
  free_index.remove(room)
  rooms.step_off(room)
  clocks.save(room, true)
  records[name], loaded[name], changed[name], unindexed[name] = false, false, nil, nil
  if room.due ~= "" then
    due[name] = false
  end
  count_for(room.instance, -1)
  meta.add("rooms", -1)
  meta.add("players", -tonumber(room.players))
  meta.add("held", -tonumber(room.held))
  if room.marks and room.marks.hosted then
    require("hosting.lib.departure")(room, reason, result, at)
    return
  elseif confirmed then
    sessions.confirm(name, room.session, room.instance, reason, result)
  elseif reason ~= "silent" then
    sessions.cut_short(room, reason, at)
  elseif room.marks or holds.any(room) then
    require("rooms.lib.silent_rooms").keep(room, at)
  end
  events.room("room.removed", room, "reason", reason, "result", result or "")
end

local function reindex()
  for _, room in pairs(unindexed) do
    free_index.update(room)
  end
  unindexed = {}
end

-- Writes the free index alone, so that a search sees what the script has changed so far.
function rooms.commit_index()
  reindex()
  writes.flush_key(keys.free)
end

-- Writes everything that the script has changed so far.
function rooms.commit()
  reindex()
  for name, room in pairs(changed) do
    holds.save(room)
    clocks.save(room)
    records[name] = record.encode(room)
  end
  changed = {}
  clocks.prepare()
  player_index.prepare()
  meta.commit()
end

-- Forgets the rooms that were loaded and committed, for a script that goes on to write records itself.
function rooms.unload()
  loaded = {}
  clocks.unload()
end

local instance_rooms = {}

-- Returns what Go reads as a room.
function rooms.describe(room)
  local instance, FIELD = room.instance, text.FIELD
  local count = instance_rooms[instance] or numbers[redis.call("HGET", keys.instances, instance) or "0"]
  instance_rooms[instance] = count
  count = text.digits[count + (instances[instance] or 0)]
  return record.summary(room, room.name .. FIELD .. count .. FIELD .. room.beat .. FIELD)
end

function rooms.not_found(name)
  return { "room_not_found", "there is no room " .. name .. " in this fleet" }
end

return rooms
