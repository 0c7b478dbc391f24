-- While Redis is over its maxmemory, what adds data is refused and everything else goes on: known
-- rooms beat, agents report, and removal frees memory.
--
-- Redis itself refuses a script's first write if that is of a kind that can add data, and none after.
--
-- So any script that adds data may also answer unavailable.
local memory = {}

local FULL = {
  "unavailable",
  "Redis is out of memory, so nothing new can be stored; raise its maxmemory, or let some rooms end",
}

local full

-- Comes before a script's first write, and has Redis take all of them. Reports whether Redis is full.
function memory.unlock()
  if full == nil then
    -- Neither command changes anything. A fleet's keys and the global ones both have this sorted set.
    local key = string.match(KEYS[1], "^.*:") .. "kept_until"
    local reply = redis.pcall("ZADD", key, "XX", 0, "")
    full = type(reply) == "table" and string.find(reply.err or "", "OOM", 1, true) ~= nil
    if full then
      redis.call("ZREM", key, "")
    end
  end
  return full
end

-- Returns the refusal for an operation that would add data, if Redis is full.
function memory.refusal()
  return memory.unlock() and FULL or nil
end

return memory
