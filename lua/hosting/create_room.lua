-- Makes a hosted room, in a process that has space or else in a new one.
--
-- KEYS   the fleet's keys (lib/keys.lua)
-- ARGV   offer (hosting/lib/launch.lua), operation (lib/kept.lua), actor, region, plan (hosting/lib/hosted.lua), config
-- Reply  "ok", the time and the room; "need"; or room_exists, no_deployment, no_capacity or too_many_rooms
-- Twice  the second run answers as the first
local args = require("lib.args")
local audit = require("lib.audit")
local kept = require("lib.fleet_kept")
local keys = require("lib.keys")
local launch = require("hosting.lib.launch")
local placing = require("hosting.lib.placing")
local rooms = require("rooms.lib.rooms")

local offer, operation, actor, region, plan, config = args.take(6)
offer, plan = cjson.decode(offer), cjson.decode(plan)
plan.config = config

local reply = kept.once(operation, function()
  local room, refusal = nil, placing.refusal_of_name(plan.name)
  if not refusal then
    room, refusal = placing.create(plan, { region }, offer)
  end
  if not room then
    return refusal
  end
  audit(keys.audit, actor, "room.create", room.name)
  return { "ok", args.now, rooms.describe(room) }
end)
rooms.commit()
return launch.reply(offer, reply)
