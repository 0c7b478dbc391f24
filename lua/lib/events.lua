-- The fleet's events: the newest 100,000, or fewer when they pass 64 MiB.
local args = require("lib.args")
local fleet = require("lib.fleet")
local keys = require("lib.keys")
local writes = require("lib.writes")

local events = {}

local MAX_EVENTS, MAX_MIB, MIB = "100000", 64, 1048576
local now = tostring(args.now)

-- The bytes written since the last mark, and whether a write of that number is waiting.
local bytes, counting = fleet.number("event_bytes"), false

local function save_bytes()
  redis.call("HSET", keys.meta, "event_bytes", bytes)
  counting = false
end

-- Marks an event at each MiB, and drops everything before the mark that is MAX_MIB back.
local function mark(id)
  bytes = bytes - MIB
  if redis.call("RPUSH", keys.event_marks, id) >= MAX_MIB then
    redis.call("XTRIM", keys.events, "MINID", redis.call("LPOP", keys.event_marks))
  end
end

local function append(wanted_id, entry, size)
  writes.later(function()
    local id = redis.call("XADD", keys.events, "MAXLEN", "~", MAX_EVENTS, wanted_id, unpack(entry))
    bytes = bytes + size
    if bytes >= MIB then
      mark(id)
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
