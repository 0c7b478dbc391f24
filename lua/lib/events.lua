-- The fleet's log of events. It keeps the newest 64 MiB, and up to 1 GiB that the webhook has not taken.
--
-- The last event of each MiB is marked, and the log is only cut behind a mark. The fleet's hash has the
-- last such mark in events_lost_to, so a reader can tell exactly whether it has missed an event.
local args = require("lib.args")
local fleet = require("lib.fleet")
local keys = require("lib.keys")
local memory = require("lib.memory")
local writes = require("lib.writes")

local events = {}

local KEPT_MIB, UNTAKEN_MIB, MIB = 64, 1024, 1048576
-- What a small event counts as, so that the log keeps 100,000 of them.
local LEAST_SIZE = 660
-- How much one call cuts. It is more than one, so a log that is too long shrinks while it is written to.
local STEP_MIB = 2

local now = tostring(args.now)

-- The bytes written since the last mark, and whether a write of that number is waiting.
local bytes, counting = fleet.number("event_bytes"), false

local function save_bytes()
  redis.call("HSET", keys.meta, "event_bytes", bytes)
  counting = false
end

local function has_surplus()
  local marks = redis.call("LLEN", keys.event_marks)
  if marks < KEPT_MIB then
    return false
  end
  local hook = marks <= UNTAKEN_MIB and require("admin.lib.webhook").load()
  return not (hook and require("lib.streams").is_after(redis.call("LINDEX", keys.event_marks, 0), hook.cursor))
end

-- Drops the oldest events that need not be kept, at once. Reports whether more of them remain.
function events.trim()
  for _ = 1, STEP_MIB do
    if not has_surplus() then
      return false
    end
    memory.unlock()
    local mark = redis.call("LPOP", keys.event_marks)
    -- By length, because for MINID miniredis moves the whole log once for each event that goes.
    local dropped = #redis.call("XRANGE", keys.events, "-", mark)
    redis.call("XTRIM", keys.events, "MAXLEN", redis.call("XLEN", keys.events) - dropped)
    redis.call("HSET", keys.meta, "events_lost_to", mark)
    fleet.meta.events_lost_to = mark
  end
  return has_surplus()
end

local function append(wanted_id, entry, size)
  writes.later(function()
    local id = redis.call("XADD", keys.events, wanted_id, unpack(entry))
    bytes = bytes + math.max(size, LEAST_SIZE)
    if bytes >= MIB then
      bytes = bytes - MIB
      redis.call("RPUSH", keys.event_marks, id)
      events.trim()
    end
    if not counting then
      counting = true
      writes.later(save_bytes)
    end
  end)
end

-- Adds an event. fields holds names and values in turn, and empty values are left out.
function events.add(type, fields)
  local entry, size = { "type", type, "at", now }, 40
  for i = 1, #fields, 2 do
    if fields[i + 1] ~= "" then
      entry[#entry + 1] = fields[i]
      entry[#entry + 1] = fields[i + 1]
      size = size + #fields[i] + #fields[i + 1]
    end
  end
  append("*", entry, size)
end

-- Adds an event from a backup, whose id is after the last.
function events.restore(id, entry)
  append(id, entry, #table.concat(entry))
end

-- Adds an event about a room, with more names and values after it.
function events.room(type, room, ...)
  events.add(type, { "room", room.name, "instance", room.instance, "session", room.session, ... })
end

return events
