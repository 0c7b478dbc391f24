-- Loads, saves and removes rooms, and keeps every index in step with them.
local availability = require("rooms.lib.availability")
local beat_group = require("rooms.lib.beat_group")
local clocks = require("rooms.lib.clocks")
local command_feed = require("rooms.lib.command_feed")
local commands = require("rooms.lib.commands")
local events = require("lib.events")
local free_index = require("seats.lib.free_index")
local holds = require("seats.lib.holds")
local instances = require("rooms.lib.instances")
local keys = require("lib.keys")
local kicks = require("seats.lib.kicks")
local last_seen = require("rooms.lib.last_seen")
local meta = require("lib.meta")
local player_index = require("seats.lib.player_index")
local query_index = require("seats.lib.query_index")
local record = require("rooms.lib.record")
local removals = require("seats.lib.removals")
local roster = require("rooms.lib.roster")
local seat_data = require("seats.lib.seat_data")
local sessions = require("rooms.lib.sessions")
local silent_rooms = require("rooms.lib.silent_rooms")
local text = require("lib.text")
local windows = require("rooms.lib.windows")
local writes = require("lib.writes")

local rooms = {}

local numbers = text.numbers

local function reindex(ctx)
  for _, room in pairs(ctx.unindexed) do
    free_index.update(ctx, room)
    if ctx.meta.query_shapes then
      query_index.update(ctx, room)
    end
  end
  ctx.unindexed = {}
end

-- Turns the changes to rooms into writes. meta.commit calls this, once a room has been loaded or made.
local function save(ctx)
  reindex(ctx)
  local records = ctx.hashes[keys.rooms]
  for name, room in pairs(ctx.changed) do
    holds.save(room)
    clocks.save(ctx, room)
    records[name] = record.encode(room)
  end
  ctx.changed = {}
  player_index.prepare(ctx)
end

-- Takes a record and a last-seen value that were read in bulk, unless the script knows better.
function rooms.offer(ctx, name, stored, beat)
  if ctx.loaded[name] ~= nil then
    return
  end
  local room = stored and record.decode(name, ctx.hashes[keys.rooms][name] or stored)
  if room then
    clocks.attach(ctx, room, beat)
    free_index.remember(room)
    if ctx.meta.query_shapes then
      query_index.remember(room)
    end
  end
  ctx.loaded[name], ctx.save_rooms = room, save
end

-- Loads rooms with two commands.
function rooms.preload(ctx, names)
  local stored = writes.read_many(keys.rooms, names)
  local seen = record.read_last_seen(names, stored)
  for i = 1, #names do
    rooms.offer(ctx, names[i], stored[i], seen[i])
  end
end

-- Reads a page of rooms. Returns the next cursor, and lists of names, records and last-seen values.
function rooms.scan(ctx, cursor, size)
  local page, names, stored = redis.call("HSCAN", keys.rooms, cursor, "COUNT", meta.share(ctx, size)), {}, {}
  for i = 1, #page[2] / 2 do
    names[i], stored[i] = page[2][2 * i - 1], page[2][2 * i]
  end
  return page[1], names, stored, record.read_last_seen(names, stored)
end

-- Returns a room as it is stored. Scripts use deadlines.open, which also judges the time.
function rooms.load(ctx, name)
  if ctx.loaded[name] == nil then
    rooms.preload(ctx, { name })
  end
  return ctx.loaded[name]
end

-- Takes a room out of its group, so that its next report is taken whole, and keeps it from joining one.
function rooms.leave_group(ctx, room)
  room.may_join = false
  if room.group ~= beat_group.NONE then
    clocks.detach(ctx, room)
    ctx.changed[room.name] = room
  end
end

-- Puts a room in a group, if it has just had its report and needs nothing more. Reports whether it did.
-- The caller writes the group.
function rooms.join_group(ctx, name, id)
  local room = ctx.loaded[name]
  if not (room and room.may_join) then
    return false
  end
  room.group, room.may_join, ctx.changed[name] = id, false, room
  return true
end

local function settle_state(ctx, room, pending)
  local state = room.state
  if state.data then
    seat_data.settle(ctx, room)
  end
  if state.kicked then
    kicks.settle(ctx, room)
  end
  if pending or state.announced then
    command_feed.update(ctx, room, pending)
  end
end

-- Judges a room again after a change, as of now or of an earlier time, and has it saved.
function rooms.update(ctx, room, at)
  local players, held, was, was_due = room.players, room.held, room.availability, room.due
  if room.state and room.state.removed then
    removals.settle(ctx, room)
  end
  availability.judge(ctx, room, at or ctx.now)
  if room.players ~= players then
    meta.add(ctx, "players", numbers[room.players] - numbers[players])
  end
  if room.held ~= held then
    meta.add(ctx, "held", numbers[room.held] - numbers[held])
  end
  if room.due ~= was_due then
    ctx.sorted[keys.due][room.name] = room.due ~= "" and room.due
    if room.due ~= "" and room.due < (ctx.meta.sweep_at or "") then
      meta.set(ctx, "sweep_at", room.due)
    end
  end
  if room.availability == "session_closing" and was ~= room.availability then
    events.room(ctx, "room.closing", room, "reason", room.state and room.state.closing or "server")
  end
  local pending = commands.pending(ctx, room)
  if pending then
    rooms.leave_group(ctx, room)
  end
  if room.state then
    settle_state(ctx, room, pending)
  end
  ctx.changed[room.name], ctx.unindexed[room.name] = room, room
end

-- Adds a room that has no seats counted yet, as if it had just beaten.
function rooms.insert(ctx, room)
  room.was_free, room.group, room.waits_in = false, beat_group.NONE, false
  room.beat, room.opened = tostring(ctx.now), true
  ctx.loaded[room.name], ctx.changed[room.name], ctx.save_rooms = room, room, save
  instances.add(ctx, room)
  windows.expect_sweeps(ctx)
  meta.add(ctx, "rooms", 1)
end

-- Adds a room from a backup, with its seats and its last beat.
function rooms.restore(ctx, room, beat)
  rooms.insert(ctx, room)
  room.beat = last_seen.time(beat) <= ctx.now and beat or room.beat
  meta.add(ctx, "players", tonumber(room.players))
  meta.add(ctx, "held", tonumber(room.held))
  ctx.sorted[keys.due][room.name] = room.due ~= "" and room.due
  roster.remember(ctx, room)
  rooms.update(ctx, room)
end

function rooms.create(ctx, name, profile)
  local room = record.new(name, ctx.now)
  record.set_profile(room, profile)
  rooms.insert(ctx, room)
  events.room(ctx, "room.created", room)
  return room
end

-- Beats for a room whose server does not.
function rooms.touch(ctx, room)
  rooms.leave_group(ctx, room)
  room.beat = tostring(ctx.now)
  if room.stale ~= "" then
    room.stale = ""
    rooms.update(ctx, room)
  end
  clocks.save(ctx, room)
end

-- Has change() give a room another instance.
function rooms.move(ctx, room, change)
  instances.remove(ctx, room)
  change()
  instances.add(ctx, room)
  rooms.touch(ctx, room)
  rooms.update(ctx, room)
end

-- Takes a room out of the fleet, as of now or of an earlier time. One that usher was closing goes for
-- that reason. One that only went silent may come back with its next beat.
function rooms.remove(ctx, room, reason, result, at)
  local name, confirmed = room.name, reason == "ended"
  reason = room.state and room.state.closing or reason
  roster.forget(ctx, room)
  free_index.remove(ctx, room)
  if room.indexed then
    query_index.remove(ctx, room)
  end
  if room.state then
    command_feed.forget(ctx, room)
    if room.state.data then
      seat_data.take_out(ctx, room)
    end
  end
  rooms.leave_group(ctx, room)
  clocks.save(ctx, room, true)
  ctx.hashes[keys.rooms][name], ctx.loaded[name], ctx.changed[name], ctx.unindexed[name] = false, false, nil, nil
  if room.due ~= "" then
    ctx.sorted[keys.due][name] = false
  end
  instances.remove(ctx, room)
  meta.add(ctx, "rooms", -1)
  meta.add(ctx, "players", -tonumber(room.players))
  meta.add(ctx, "held", -tonumber(room.held))
  if room.state and room.state.hosted then
    require("hosting.lib.departure").take(ctx, room, reason, result, at)
    return
  elseif confirmed then
    sessions.confirm(ctx, name, room.session, room.instance, reason, result)
  elseif reason ~= "silent" then
    sessions.cut_short(ctx, room, reason, at)
  elseif room.state or holds.any(room) then
    silent_rooms.keep(ctx, room, at)
  end
  if room.state then
    removals.forget(ctx, room)
  end
  events.room(ctx, "room.removed", room, "reason", reason, "result", result or "")
end

-- Enters a room of layout 1 in the indexes that this lacked.
function rooms.upgrade(ctx, room)
  instances.list(ctx, room)
  free_index.remove(ctx, room)
  rooms.update(ctx, room)
end

-- Writes the indexes of free rooms alone, so that a search sees what the script has changed so far.
function rooms.commit_index(ctx)
  reindex(ctx)
  free_index.flush(ctx)
  if ctx.meta.query_shapes then
    writes.flush_sorted(ctx, keys.query_rooms)
  end
end

-- Returns what Go reads as a room.
function rooms.describe(ctx, room)
  local FIELD, count = text.FIELD, text.digits[instances.count(ctx, room.instance)]
  return record.summary(room, room.name .. FIELD .. count .. FIELD .. room.beat .. FIELD)
end

function rooms.not_found(name)
  return { "room_not_found", "there is no room " .. name .. " in this fleet" }
end

return rooms
