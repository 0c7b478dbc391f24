-- Merges a backup's global audit log with the one that is here. A stream grows only at its end, so the
-- two are copied in order into a third, which then takes the place of the log.
--
-- KEYS   the global keys (lib/global_keys.lua)
-- ARGV   "begin"; or "add" and entries (admin/lib/entries.lua); or "finish", operation (lib/kept.lua), actor, detail
-- Reply  "ok"; or "again" while there is more to copy
-- Twice  the second run finds its entries copied, and the import is recorded once
local args = require("lib.args")
local audit = require("lib.audit")
local each_entry = require("admin.lib.entries")
local kept = require("lib.global_kept")
local keys = require("lib.global_keys")
local memory = require("lib.memory")
local streams = require("lib.streams")
local writes = require("lib.writes")

local MOST_COPIED = 500

local last, copied = streams.last(keys.merged_audit), 0

local function append(id, ...)
  if streams.is_after(id, last) then
    redis.call("XADD", keys.merged_audit, id, ...)
    last = id
  end
end

-- Copies the log that is here up to an id, and returns the reply if it did not get that far.
local function copy_to(id)
  if id ~= "+" and not streams.is_after(id, last) then
    return nil
  end
  for _, entry in ipairs(redis.call("XRANGE", keys.audit, "(" .. last, id, "COUNT", MOST_COPIED - copied)) do
    append(entry[1], unpack(entry[2]))
    copied = copied + 1
  end
  return copied == MOST_COPIED and { "again" } or nil
end

local function add(id, ...)
  return copy_to(id) or append(id, ...)
end

local function finish(actor, detail)
  local again = copy_to("+")
  if again then
    return again
  elseif last ~= "0-0" then
    redis.call("RENAME", keys.merged_audit, keys.audit)
  end
  audit(keys.audit, actor, "backup.import", "", "env", "", "detail", detail)
  return { "ok" }
end

local step, reply = args.take(1), nil
if memory.refusal() then
  return memory.refusal()
elseif step == "begin" then
  redis.call("UNLINK", keys.merged_audit)
elseif step == "add" then
  reply = each_entry({ audit = add })
else
  local operation, actor, detail = args.take(3)
  reply = kept.once(operation, finish, actor, detail)
  writes.flush()
end
return reply or { "ok" }
