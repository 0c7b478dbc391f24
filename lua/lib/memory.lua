-- While Redis is over its maxmemory, what adds data is refused and everything else goes on: known
-- rooms beat, agents report, and removal frees memory.
--
-- Redis itself refuses a script's first write if that is of a kind that can add data, and none after.
--
-- So any script that adds data may also answer unavailable.
local keys = require("lib.keys")

local memory = {}

local FULL = {
  "unavailable",
  "Redis is out of memory, so nothing new can be stored; raise its maxmemory, or let some rooms end",
}

-- Comes before a script's first write, and has Redis take all of them. Reports whether Redis is full.
function memory.unlock(ctx)
  if ctx.is_full == nil then
    -- Neither command changes anything.
    local reply = redis.pcall("ZADD", keys.kept_until, "XX", 0, "")
    ctx.is_full = type(reply) == "table" and string.find(reply.err or "", "OOM", 1, true) ~= nil
    if ctx.is_full then
      redis.call("ZREM", keys.kept_until, "")
    end
  end
  return ctx.is_full
end

-- Returns the refusal for an operation that would add data, if Redis is full.
function memory.refusal(ctx)
  return memory.unlock(ctx) and FULL or nil
end

return memory
