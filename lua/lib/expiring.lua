-- Records that are kept for a time: ended sessions, and the outcomes of operations.
local keys = require("lib.keys")
local text = require("lib.text")
local writes = require("lib.writes")

local expiring = {}

local SIZE, SPACE = 13, 32
local MISMATCH = { "idempotency_mismatch", "this Idempotency-Key was used with another request" }

function expiring.put(ctx, id, value, duration)
  local deadline = text.digits[ctx.now + duration]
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

local function split(operation)
  local space = string.find(operation, " ", 1, true)
  return "op " .. string.sub(operation, 1, space - 1), string.sub(operation, space + 1)
end

-- A reply is a list that starts with "ok" or an error code. One text after "ok" needs no JSON.
local function keep(ctx, id, request, reply)
  -- An outcome alone must not make a fleet.
  if reply[1] == "ok" and (ctx.exists ~= false or writes.pending(ctx)) then
    local outcome = #reply == 2 and type(reply[2]) == "string" and request .. " " .. reply[2]
      or cjson.encode({ request, reply })
    expiring.put(ctx, id, outcome, request == "" and 30000 or 600000)
  end
  return reply
end

local function recall(outcome, request)
  local kept, reply
  if string.sub(outcome, 1, 1) == "[" then
    kept, reply = unpack(cjson.decode(outcome))
  else
    kept, reply = string.match(outcome, "^(%S*) (.*)$")
    reply = { "ok", reply }
  end
  return kept == request and reply or MISMATCH
end

-- Runs an operation unless it has run before, and returns its reply. Only a success is kept.
--
-- operation is its id, a space, and a digest of the request when the caller gave an Idempotency-Key.
function expiring.once(ctx, operation, run, ...)
  local id, request = split(operation)
  local outcome = expiring.get(ctx, id)
  return outcome and recall(outcome, request) or keep(ctx, id, request, run(ctx, ...))
end

-- Returns the replies of run(ctx, job) for some jobs that each have an operation. They know their own second
-- run, and so need their outcome kept only under an Idempotency-Key. complete(ctx) may still change the replies.
function expiring.each_once(ctx, jobs, run, complete)
  local ids, is_stored, replies, ran = {}, {}, {}, {}
  for _, job in ipairs(jobs) do
    if string.byte(job.operation, -1) ~= SPACE then
      job.outcome_id, job.request = split(job.operation)
      ids[#ids + 1] = job.outcome_id
    end
  end
  for i, stored in ipairs(writes.read_many(keys.kept, ids)) do
    is_stored[ids[i]] = stored or nil
  end
  for i, job in ipairs(jobs) do
    local id = job.outcome_id
    local outcome, twin = is_stored[id] and expiring.get(ctx, id), ran[id]
    if twin then
      replies[i] = jobs[twin].request == job.request and replies[twin] or MISMATCH
    else
      replies[i] = outcome and recall(outcome, job.request) or run(ctx, job)
      if id and not outcome and replies[i][1] == "ok" then
        ran[id] = i
      end
    end
  end
  if complete then
    complete(ctx)
  end
  for id, i in pairs(ran) do
    keep(ctx, id, jobs[i].request, replies[i])
  end
  return replies
end

return expiring
