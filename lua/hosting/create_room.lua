-- Makes a hosted room, in a process that has space or else in a new one.
--
-- Request  offer (hosting/lib/launch.lua), regions to try in order, and plan (hosting/lib/hosted.lua)
-- Reply    now and room; "need"; or room_exists, no_deployment, no_capacity or too_many_rooms
-- Twice    the second run answers as the first
local assigning = require("hosting.lib.assigning")
local audit = require("lib.audit")
local launch = require("hosting.lib.launch")
local operation = require("lib.operation")
local rooms = require("rooms.lib.rooms")

return operation.once(function(ctx, request)
  local room, refusal = nil, assigning.refusal_of_name(ctx, request.plan.name)
  if not refusal then
    room, refusal = assigning.create(ctx, request.plan, request.regions, request.offer)
  end
  if not room then
    return refusal
  end
  audit.add(ctx, "room.create", room.name)
  return { now = ctx.now, room = rooms.describe(ctx, room) }
end, launch.reply)
