-- Reads how to reach a room, and may wake it if it is suspended.
--
-- KEYS   the fleet's keys (lib/keys.lua)
-- ARGV   offer (hosting/lib/launch.lua), room name, and for a suspended room: "wake"; "capped", which
--        is that for a caller with no key; "peek"; or "", which also tells why it failed to wake
-- Reply  "ok", the time, the room and its process's extra ports; "need"; or room_not_found,
--        room_destroyed, no_deployment, no_capacity or rate_limited
-- Twice  the second run finds the room awake
local args = require("lib.args")
local dormant = require("hosting.lib.dormant")
local launch = require("hosting.lib.launch")
local placing = require("hosting.lib.placing")
local processes = require("hosting.lib.processes")
local rooms = require("rooms.lib.rooms")

local offer, name, wake = args.take(3)
offer = cjson.decode(offer)

local room, status = placing.open(name)
local reply
if not room then
  return rooms.not_found(name)
elseif status == "destroyed" then
  return dormant.refusal(room)
elseif status and (wake == "" or wake == "peek") then
  local marks = room.marks.hosted
  return wake == "" and marks.reason == "no_capacity" and { marks.reason, marks.error }
    or { "ok", args.now, dormant.describe(room), "" }
elseif status then
  local refusal = wake == "capped" and require("hathora.lib.lobbies").refusal_to_wake(name)
  if refusal then
    return refusal
  end
  room, reply = placing.wake(room, offer)
  rooms.commit()
end
if room then
  local p = room.marks and room.marks.hosted and processes.get(room.instance)
  reply = { "ok", args.now, rooms.describe(room), p and p.extra or "" }
end
return launch.reply(offer, reply)
