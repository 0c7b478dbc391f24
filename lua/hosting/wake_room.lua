-- Wakes a room if it is suspended.
--
-- Request  offer (hosting/lib/launch.lua); room; and capped, for a caller with no key
-- Reply    nothing; "need"; or no_deployment, no_capacity or rate_limited
-- Twice    the second run finds the room awake
local assigning = require("hosting.lib.assigning")
local launch = require("hosting.lib.launch")
local lobbies = require("hathora.lib.lobbies")
local operation = require("lib.operation")

return operation.write(function(ctx, request)
  local room, status = assigning.open(ctx, request.room)
  if status ~= "suspended" then
    return nil
  end
  return request.capped and lobbies.refusal_to_wake(ctx, room.name)
    or select(2, assigning.wake(ctx, room, request.offer))
end, launch.reply)
