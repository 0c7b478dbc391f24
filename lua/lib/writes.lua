-- Writes wait in the context until the script flushes them. So a script that fails has written
-- nothing, a script that only reads can judge deadlines with the same code as one that writes, and
-- a batch of rooms costs one command for each key.
--
-- ctx.hashes[key][field]     a value, or false to delete the field
-- ctx.sorted[key][member]    a score, or false to remove the member
-- ctx.counters[key][field]   an amount to add. A field that reaches 0 is deleted
local memory = require("lib.memory")

local writes = {}

-- How many arguments one command gets. Even, and below what unpack can take on either store.
local RUN = 2000

-- Writes at once, for a list of any length.
function writes.call(ctx, command, key, list)
  for from = 1, #list, RUN do
    memory.unlock(ctx)
    redis.call(command, key, unpack(list, from, math.min(from + RUN - 1, #list)))
  end
end

-- ZADD takes the value before its name.
local function flush_key(ctx, key, pending, put, delete)
  if next(pending) == nil then
    return
  end
  local set, size, gone, value_first = {}, 0, {}, put == "ZADD"
  for name, value in pairs(pending) do
    if value then
      set[size + 1] = value_first and value or name
      set[size + 2] = value_first and name or value
      size = size + 2
    else
      gone[#gone + 1] = name
    end
    pending[name] = nil
  end
  writes.call(ctx, put, key, set)
  writes.call(ctx, delete, key, gone)
end

local function flush_counters(ctx, key, pending)
  for field, change in pairs(pending) do
    memory.unlock(ctx)
    if change ~= 0 and redis.call("HINCRBY", key, field, change) == 0 then
      redis.call("HDEL", key, field)
    end
    pending[field] = nil
  end
end

-- Queues a function that writes, and is given the context. These run in order, after the tables above.
function writes.later(ctx, write)
  ctx.later[#ctx.later + 1] = write
end

local function has_changes(by_key)
  for _, pending in pairs(by_key) do
    if next(pending) ~= nil then
      return true
    end
  end
  return false
end

function writes.pending(ctx)
  return #ctx.later > 0 or has_changes(ctx.hashes) or has_changes(ctx.sorted) or has_changes(ctx.counters)
end

-- Flushes one sorted set alone, so that the script can read it. A whole flush must follow.
function writes.flush_sorted(ctx, key)
  flush_key(ctx, key, ctx.sorted[key], "ZADD", "ZREM")
end

function writes.flush(ctx)
  for key, pending in pairs(ctx.hashes) do
    flush_key(ctx, key, pending, "HSET", "HDEL")
  end
  for key, pending in pairs(ctx.sorted) do
    flush_key(ctx, key, pending, "ZADD", "ZREM")
  end
  for key, pending in pairs(ctx.counters) do
    flush_counters(ctx, key, pending)
  end
  for _, write in ipairs(ctx.later) do
    memory.unlock(ctx)
    write(ctx)
  end
  ctx.later = {}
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
