-- Counts the live rooms of a fleet, or of one of its instances.
--
-- Request  instance, or ""
-- Reply    rooms
-- Twice    it writes nothing
local keys = require("lib.keys")
local meta = require("lib.meta")
local operation = require("lib.operation")

return operation.read(function(ctx, request)
  if request.instance == "" then
    return { rooms = meta.number(ctx, "rooms") }
  end
  return { rooms = tonumber(redis.call("HGET", keys.instances, request.instance) or "0") }
end)
