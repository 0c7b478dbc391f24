-- Writes wait here until the script flushes them. So a script that refuses or fails has written
-- nothing, a script that only reads can judge deadlines with the same code as one that writes, and
-- a batch of rooms costs one command for each key.
local memory = require("lib.memory")

local writes = {}

-- How many arguments one command gets. Even, and below what unpack can take on either store.
local RUN = 2000

local buffers, commands = {}, {}

-- Writes at once, for a list of any length.
local function call_in_runs(command, key, list)
  for from = 1, #list, RUN do
    memory.unlock()
    redis.call(command, key, unpack(list, from, math.min(from + RUN - 1, #list)))
  end
end

writes.call = call_in_runs

-- Returns the flush for a hash or a sorted set. ZADD takes the value before its name.
local function flusher(put, delete, value_first)
  return function(key, pending)
    local set, size, gone = {}, 0, {}
    for name, value in pairs(pending) do
      if value then
        set[size + 1] = value_first and value or name
        set[size + 2] = value_first and name or value
        size = size + 2
      else
        gone[#gone + 1] = name
      end
    end
    call_in_runs(put, key, set)
    call_in_runs(delete, key, gone)
  end
end
local flush_hash, flush_sorted = flusher("HSET", "HDEL"), flusher("ZADD", "ZREM", true)

local function flush_counters(key, pending)
  memory.unlock()
  for field, change in pairs(pending) do
    if change ~= 0 and redis.call("HINCRBY", key, field, change) == 0 then
      redis.call("HDEL", key, field)
    end
  end
end

local function buffer(key, flush)
  local pending = {}
  buffers[#buffers + 1] = { key, pending, flush }
  return pending
end

-- Returns a table of changes to a hash: assign a value to a field, or false to delete it.
function writes.hash(key)
  return buffer(key, flush_hash)
end

-- Returns a table of changes to a sorted set: assign a score to a member, or false to remove it.
function writes.sorted(key)
  return buffer(key, flush_sorted)
end

-- Returns a table of amounts to add to the fields of a hash. A field that reaches 0 is deleted.
function writes.counters(key)
  return buffer(key, flush_counters)
end

-- Queues a function that writes. These run in order, after the tables above.
function writes.later(write)
  commands[#commands + 1] = write
end

function writes.pending()
  for _, entry in ipairs(buffers) do
    if next(entry[2]) ~= nil then
      return true
    end
  end
  return #commands > 0
end

local function flush_buffer(entry)
  local pending = entry[2]
  if next(pending) ~= nil then
    entry[3](entry[1], pending)
    for field in pairs(pending) do
      pending[field] = nil
    end
  end
end

-- Flushes one key alone, so that the script can read it. A whole flush must follow.
function writes.flush_key(key)
  for _, entry in ipairs(buffers) do
    if entry[1] == key then
      flush_buffer(entry)
    end
  end
end

function writes.flush()
  for _, entry in ipairs(buffers) do
    flush_buffer(entry)
  end
  for _, write in ipairs(commands) do
    memory.unlock()
    write()
  end
  commands = {}
end

-- HMGET for a list of any length, or for its part from first to last.
function writes.read_many(key, fields, first, last)
  first, last = first or 1, last or #fields
  if last - first < RUN then
    return first <= last and redis.call("HMGET", key, unpack(fields, first, last)) or {}
  end
  local values = {}
  for from = first, last, RUN do
    local run = redis.call("HMGET", key, unpack(fields, from, math.min(from + RUN - 1, last)))
    for i = 1, #run do
      values[from - first + i] = run[i]
    end
  end
  return values
end

return writes
