-- Merges a backup's global audit log with the one that is here. A stream grows only at its end, so the
-- two are copied in order into a third, which then takes the place of the log.
--
-- Request  a step: "begin"; "add", with entries (internal/server/backup/kinds.go); or "finish", with the detail
--          to record
-- Reply    nothing; or "again" while there is more to copy
-- Twice    the second run finds its entries copied, and the import is recorded once
local audit = require("lib.audit")
local expiring = require("lib.expiring")
local global = require("lib.global_keys")
local keys = require("lib.keys")
local memory = require("lib.memory")
local operation = require("lib.operation")
local streams = require("lib.streams")

local MOST_COPIED = 500

-- A merge has the last id of the third stream, and how many entries this call has copied.
local function append(merge, id, ...)
  if streams.is_after(id, merge.last) then
    redis.call("XADD", global.merged_audit, id, ...)
    merge.last = id
  end
end

-- Copies the log that is here up to an id, and reports whether it got that far.
local function copy_to(merge, id)
  if id ~= "+" and not streams.is_after(id, merge.last) then
    return true
  end
  local entries = redis.call("XRANGE", keys.audit, "(" .. merge.last, id, "COUNT", MOST_COPIED - merge.copied)
  for _, entry in ipairs(entries) do
    append(merge, entry[1], unpack(entry[2]))
    merge.copied = merge.copied + 1
  end
  return merge.copied < MOST_COPIED
end

local function finish(ctx, merge, detail)
  if not copy_to(merge, "+") then
    return { "again" }
  elseif merge.last ~= "0-0" then
    redis.call("RENAME", global.merged_audit, keys.audit)
  end
  audit.add(ctx, "backup.import", "", "env", "", "detail", detail)
  return { "ok" }
end

return operation.write_global(function(ctx, request)
  local merge = { last = streams.last(global.merged_audit), copied = 0 }
  if memory.refusal(ctx) then
    return memory.refusal(ctx)
  elseif request.step == "begin" then
    redis.call("UNLINK", global.merged_audit)
  elseif request.step == "finish" then
    local outcome = expiring.once(ctx, ctx.operation, finish, merge, request.detail)
    return outcome[1] ~= "ok" and outcome or nil
  end
  for _, entry in ipairs(request.entries or {}) do
    if not copy_to(merge, entry[2]) then
      return { "again" }
    end
    append(merge, unpack(entry, 2))
  end
end)
