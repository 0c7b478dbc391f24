-- Values that are kept for a time: ended sessions, and the outcomes of operations.
local args = require("lib.args")
local writes = require("lib.writes")

local SIZE = 13

-- Returns the store for a set of keys: a fleet's, or the global ones.
return function(keys)
  local kept = {}
  local values, deadlines = writes.hash(keys.kept), writes.sorted(keys.kept_until)

  function kept.put(id, value, duration)
    local deadline = tostring(args.now + duration)
    values[id], deadlines[id] = deadline .. value, deadline
  end

  function kept.get(id)
    local stored = values[id]
    if stored == nil then
      stored = redis.call("HGET", keys.kept, id)
    end
    return stored and tonumber(string.sub(stored, 1, SIZE)) > args.now and string.sub(stored, SIZE + 1)
  end

  function kept.forget(id)
    values[id], deadlines[id] = false, false
  end

  -- Forgets up to limit values whose time is up, and reports whether there may be more.
  function kept.expire(limit)
    local ids = redis.call("ZRANGEBYSCORE", keys.kept_until, "-inf", args.now, "LIMIT", 0, limit)
    for _, id in ipairs(ids) do
      if values[id] == nil then
        kept.forget(id)
      end
    end
    return #ids == limit
  end

  -- Runs an operation unless it has run before, and returns its reply: a list of strings and
  -- numbers that starts with "ok" or an error code. Only a success is kept.
  --
  -- operation is its id, a space, and a digest of the request when the caller gave an
  -- Idempotency-Key.
  function kept.once(operation, run, ...)
    local space = string.find(operation, " ", 1, true)
    local id, request = "op " .. string.sub(operation, 1, space - 1), string.sub(operation, space + 1)
    local outcome = kept.get(id)
    if outcome then
      outcome = cjson.decode(outcome)
      if outcome[1] ~= request then
        return { "idempotency_mismatch", "this Idempotency-Key was used with another request" }
      end
      return outcome[2]
    end
    local reply = run(...)
    if reply[1] == "ok" then
      kept.put(id, cjson.encode({ request, reply }), request == "" and 30000 or 600000)
    end
    return reply
  end

  -- The same for an operation that knows its own second run, and so needs its outcome kept only
  -- under an Idempotency-Key.
  function kept.once_if_keyed(operation, run, ...)
    if string.sub(operation, -1) == " " then
      return run(...)
    end
    return kept.once(operation, run, ...)
  end

  return kept
end
