-- The fleet's log of events. It keeps the newest 64 MiB, and up to 1 GiB that the webhook has not taken.
--
-- The last event of each MiB is marked, and the log is only cut behind a mark. The fleet's hash has the
-- last such mark in events_lost_to, so a reader can tell exactly whether it has missed an event.
local keys = require("lib.keys")
local memory = require("lib.memory")
local meta = require("lib.meta")
local streams = require("lib.streams")
local writes = require("lib.writes")

local events = {}

local KEPT_MIB, UNTAKEN_MIB, MIB = 64, 1024, 1048576
-- What a small event counts as, so that the log keeps 100,000 of them.
local LEAST_SIZE = 660
-- How much one call cuts. It is more than one, so a log that is too long shrinks while it is written to.
local STEP_MIB = 2

-- ctx.event_bytes has the bytes written since the last mark, while a write of that number is waiting.
local function save_bytes(ctx)
  redis.call("HSET", keys.meta, "event_bytes", ctx.event_bytes)
  ctx.meta.event_bytes, ctx.event_bytes = tostring(ctx.event_bytes), nil
end

local function has_surplus(ctx)
  local marks = redis.call("LLEN", keys.event_marks)
  if marks < KEPT_MIB then
    return false
  end
  local hook = marks <= UNTAKEN_MIB and require("admin.lib.webhook").load(ctx)
  return not (hook and streams.is_after(redis.call("LINDEX", keys.event_marks, 0), hook.cursor))
end

-- Drops the oldest events that need not be kept, at once. Reports whether more of them remain.
function events.trim(ctx)
  for _ = 1, STEP_MIB do
    if not has_surplus(ctx) then
      return false
    end
    memory.unlock(ctx)
    local mark = redis.call("LPOP", keys.event_marks)
    -- By length, because for MINID miniredis moves the whole log once for each event that goes.
    local dropped = #redis.call("XRANGE", keys.events, "-", mark)
    redis.call("XTRIM", keys.events, "MAXLEN", redis.call("XLEN", keys.events) - dropped)
    redis.call("HSET", keys.meta, "events_lost_to", mark)
    ctx.meta.events_lost_to = mark
  end
  return has_surplus(ctx)
end

local function append(ctx, wanted_id, entry, size)
  writes.later(ctx, function()
    local id = redis.call("XADD", keys.events, wanted_id, unpack(entry))
    if not ctx.event_bytes then
      writes.later(ctx, save_bytes)
    end
    ctx.event_bytes = (ctx.event_bytes or meta.number(ctx, "event_bytes")) + math.max(size, LEAST_SIZE)
    if ctx.event_bytes >= MIB then
      ctx.event_bytes = ctx.event_bytes - MIB
      redis.call("RPUSH", keys.event_marks, id)
      events.trim(ctx)
    end
  end)
end

-- Adds an event. fields holds names and values in turn, and empty values are left out.
function events.add(ctx, type, fields)
  local entry, size = { "type", type, "at", ctx.now_text }, 40
  for i = 1, #fields, 2 do
    if fields[i + 1] ~= "" then
      entry[#entry + 1] = fields[i]
      entry[#entry + 1] = fields[i + 1]
      size = size + #fields[i] + #fields[i + 1]
    end
  end
  append(ctx, "*", entry, size)
end

-- Adds an event from a backup, whose id is after the last.
function events.restore(ctx, id, entry)
  append(ctx, id, entry, #table.concat(entry))
end

-- Adds an event about a room, with more names and values after it.
function events.room(ctx, type, room, ...)
  events.add(ctx, type, { "room", room.name, "instance", room.instance, "session", room.session, ... })
end

-- Adds an event about a player's seat, if the fleet asks for those.
function events.player(ctx, type, room, player, reason)
  if ctx.settings.player_events > 0 then
    local team = require("seats.lib.teams").of_player(room, player)
    events.room(ctx, type, room, "player", player, "team", team or "", "reason", reason or "")
  end
end

return events
