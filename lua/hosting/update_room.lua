-- Changes a hosted room. The agent of one that is in a process is told to open it again.
--
-- Request  room; what hosting/lib/details.lua takes of an update; and perhaps config, which may be "", with the kinds
--          of its values (hosting/lib/configs.lua)
-- Reply    nothing; or room_not_found, room_destroyed, room_closed, not_hosted or invalid_request
-- Twice    the second run answers as the first, and leaves a later update alone
local audit = require("lib.audit")
local configs = require("hosting.lib.configs")
local deployments = require("hosting.lib.deployments")
local details = require("hosting.lib.details")
local dormant = require("hosting.lib.dormant")
local memory = require("lib.memory")
local on_room = require("rooms.lib.on_room")
local orders = require("hosting.lib.orders")
local processes = require("hosting.lib.processes")
local rooms = require("rooms.lib.rooms")

local function refusal_of(ctx, room, request)
  if request.capacity and room.state.teams then
    return { "invalid_request", "capacity: room " .. room.name .. " has teams, and its capacity is the sum of theirs" }
  elseif not request.config then
    return nil
  end
  local deployment = deployments.next_for(ctx, room)
  return deployment and configs.refusal(deployment, request.kinds)
    or #request.config > #dormant.config(ctx, room.name) and memory.refusal(ctx)
end

local function shown(room)
  local attributes = cjson.encode(details.by_key(room))
  return { capacity = room.capacity, private = tostring(room.private ~= ""), attributes = attributes }
end

local function update(ctx, room, request)
  local before, words = shown(room), {}
  if request.config then
    -- It often holds a password.
    words[1] = "config"
    dormant.set_config(ctx, room.name, request.config)
  end
  details.update(room, request)
  room.state.hosted.updates = (room.state.hosted.updates or 0) + 1
  local after = shown(room)
  for _, name in ipairs({ "capacity", "private", "attributes" }) do
    if request[name] then
      audit.note(words, name, before[name], after[name])
    end
  end
  audit.add(ctx, "room.update", room.name, "detail", table.concat(words, ", "))
end

return on_room.change(function(ctx, request, room)
  if not (room.state and room.state.hosted) then
    return { "not_hosted", "room " .. room.name .. " is external, and only its server can change it" }
  elseif room.availability == "session_closing" then
    return { "room_closed", "room " .. room.name .. " is closing" }
  end
  local refusal, p = refusal_of(ctx, room, request), processes.get(ctx, room.instance)
  if refusal then
    return refusal
  end
  update(ctx, room, request)
  rooms.update(ctx, room)
  if p then
    orders.add(ctx, p, orders.OPEN, room.name, room.session)
  end
end, function(ctx, request, room, status)
  local refusal = status == "destroyed" and dormant.refusal(room) or refusal_of(ctx, room, request)
  if refusal then
    return refusal
  end
  update(ctx, room, request)
  dormant.count_seats(room)
  dormant.save(ctx, room)
end)
