-- Changes the audit log of a fleet that does not exist, and makes no fleet.
--
-- Request  entries from a backup, each an id with names and values; or none, to drop the log
-- Reply    nothing
-- Twice    the second run finds it so
local keys = require("lib.keys")
local memory = require("lib.memory")
local operation = require("lib.operation")
local streams = require("lib.streams")

return operation.write(function(ctx, request)
  if ctx.exists then
    return nil
  elseif not request.entries then
    redis.call("UNLINK", keys.audit)
  elseif memory.refusal(ctx) then
    return memory.refusal(ctx)
  end
  for _, entry in ipairs(request.entries or {}) do
    if streams.is_after(entry[1], streams.last(keys.audit)) then
      redis.call("XADD", keys.audit, unpack(entry))
    end
  end
end)
