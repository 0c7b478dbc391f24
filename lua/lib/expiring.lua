-- Records that are kept for a time: ended sessions, and the outcomes of operations.
local keys = require("lib.keys")
local writes = require("lib.writes")

local expiring = {}

local SIZE = 13

function expiring.put(ctx, id, value, duration)
  local deadline = tostring(ctx.now + duration)
  ctx.hashes[keys.kept][id], ctx.sorted[keys.kept_until][id] = deadline .. value, deadline
end

function expiring.get(ctx, id)
  local stored = ctx.hashes[keys.kept][id]
  if stored == nil then
    stored = redis.call("HGET", keys.kept, id)
  end
  return stored and tonumber(string.sub(stored, 1, SIZE)) > ctx.now and string.sub(stored, SIZE + 1)
end

function expiring.forget(ctx, id)
  ctx.hashes[keys.kept][id], ctx.sorted[keys.kept_until][id] = false, false
end

-- Forgets up to limit values whose time is up, and reports whether there may be more.
function expiring.expire(ctx, limit)
  local ids = redis.call("ZRANGEBYSCORE", keys.kept_until, "-inf", ctx.now, "LIMIT", 0, limit)
  for _, id in ipairs(ids) do
    if ctx.hashes[keys.kept][id] == nil then
      expiring.forget(ctx, id)
    end
  end
  return #ids == limit
end

-- Runs an operation unless it has run before, and returns its reply: a list that starts with "ok" or
-- an error code. Only a success is kept.
--
-- operation is its id, a space, and a digest of the request when the caller gave an
-- Idempotency-Key.
function expiring.once(ctx, operation, run, ...)
  local space = string.find(operation, " ", 1, true)
  local id, request = "op " .. string.sub(operation, 1, space - 1), string.sub(operation, space + 1)
  local outcome = expiring.get(ctx, id)
  if outcome then
    outcome = cjson.decode(outcome)
    if outcome[1] ~= request then
      return { "idempotency_mismatch", "this Idempotency-Key was used with another request" }
    end
    return outcome[2]
  end
  local reply = run(ctx, ...)
  -- An outcome alone must not make a fleet.
  if reply[1] == "ok" and (ctx.exists ~= false or writes.pending(ctx)) then
    expiring.put(ctx, id, cjson.encode({ request, reply }), request == "" and 30000 or 600000)
  end
  return reply
end

-- The same for an operation that knows its own second run, and so needs its outcome kept only
-- under an Idempotency-Key.
function expiring.once_if_keyed(ctx, operation, run, ...)
  if string.sub(operation, -1) == " " then
    return run(ctx, ...)
  end
  return expiring.once(ctx, operation, run, ...)
end

return expiring
