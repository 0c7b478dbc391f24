-- Gives a hosted room another config. The agent of one that is in a process is told to open it again.
--
-- Request  room; config or ""; and the kinds of its values (hosting/lib/configs.lua)
-- Reply    nothing; or room_not_found, room_destroyed, room_closed or not_hosted
-- Twice    the second run answers as the first, and leaves a later config alone
local audit = require("lib.audit")
local configs = require("hosting.lib.configs")
local deployments = require("hosting.lib.deployments")
local dormant = require("hosting.lib.dormant")
local memory = require("lib.memory")
local on_room = require("rooms.lib.on_room")
local orders = require("hosting.lib.orders")
local processes = require("hosting.lib.processes")

-- Returns a refusal or nothing.
local function set_config(ctx, room, request)
  local config, deployment = request.config, deployments.next_for(ctx, room)
  if deployment and configs.refusal(deployment, request.kinds) then
    return configs.refusal(deployment, request.kinds)
  elseif #config > #dormant.config(ctx, room.name) and memory.refusal(ctx) then
    return memory.refusal(ctx)
  end
  dormant.set_config(ctx, room.name, config)
  audit.add(ctx, "room.update", room.name)
end

return on_room.change(function(ctx, request, room)
  if not (room.state and room.state.hosted) then
    return { "not_hosted", "room " .. room.name .. " is external, and only a hosted room has a config" }
  elseif room.availability == "session_closing" then
    return { "room_closed", "room " .. room.name .. " is closing" }
  end
  local refusal, p = set_config(ctx, room, request), processes.get(ctx, room.instance)
  if p and not refusal then
    orders.add(ctx, p, orders.OPEN, room.name, room.session)
  end
  return refusal
end, function(ctx, request, room, status)
  return status == "destroyed" and dormant.refusal(room) or set_config(ctx, room, request)
end)
