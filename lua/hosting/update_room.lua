-- Gives a hosted room another config. The agent of one that is in a process is told to open it again.
--
-- KEYS   the fleet's keys (lib/keys.lua)
-- ARGV   operation, actor, room name (rooms/lib/on_room.lua); config or ""
-- Reply  "ok"; or room_not_found, room_destroyed, room_closed or not_hosted
-- Twice  the second run answers as the first, and leaves a later config alone
local args = require("lib.args")
local dormant = require("hosting.lib.dormant")
local memory = require("lib.memory")
local on_room = require("rooms.lib.on_room")
local orders = require("hosting.lib.orders")
local processes = require("hosting.lib.processes")

-- Returns a refusal or nothing.
local function set_config(room, log)
  local config = args.take(1)
  if #config > #dormant.config(room.name) and memory.refusal() then
    return memory.refusal()
  end
  dormant.set_config(room.name, config)
  log("room.update")
end

return on_room(function(room, log)
  if not (room.marks and room.marks.hosted) then
    return { "not_hosted", "room " .. room.name .. " is external, and only a hosted room has a config" }
  elseif room.placement == "session_closing" then
    return { "room_closed", "room " .. room.name .. " is closing" }
  end
  local refusal, p = set_config(room, log), processes.get(room.instance)
  if p and not refusal then
    orders.add(p, orders.OPEN, room.name, room.session)
  end
  return refusal
end, function(room, status, log)
  if status == "destroyed" then
    return dormant.refusal(room)
  end
  return set_config(room, log)
end)
