-- Counts the live rooms of a fleet, or of one of its instances.
--
-- Request  instance, or ""
-- Reply    rooms
-- Twice    it writes nothing
local instances = require("rooms.lib.instances")
local meta = require("lib.meta")
local operation = require("lib.operation")

return operation.read(function(ctx, request)
  if request.instance == "" then
    return { rooms = meta.number(ctx, "rooms") }
  end
  return { rooms = instances.count(ctx, request.instance) }
end)
