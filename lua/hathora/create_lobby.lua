-- Makes a lobby, and unless it is local a hosted room with it.
--
-- KEYS   the fleet's keys (lib/keys.lua)
-- ARGV   offer (hosting/lib/launch.lua), operation (lib/kept.lua), actor, the lobby and its caps
--        (hathora/lib/lobbies.lua), plan (hosting/lib/hosted.lua), config
-- Reply  "ok" and the lobby; "need"; or not_found, room_exists, rate_limited, or as create_room.lua
-- Twice  the second run answers as the first
local apps = require("hathora.lib.apps")
local args = require("lib.args")
local audit = require("lib.audit")
local fleet = require("lib.fleet")
local kept = require("lib.fleet_kept")
local keys = require("lib.keys")
local launch = require("hosting.lib.launch")
local lobbies = require("hathora.lib.lobbies")
local memory = require("lib.memory")
local open_lobby = require("hathora.lib.open_lobby")
local placing = require("hosting.lib.placing")
local rooms = require("rooms.lib.rooms")

local offer, operation, actor, lobby, caps, plan, config = args.take(7)
offer, lobby, plan = cjson.decode(offer), cjson.decode(lobby), cjson.decode(plan)
plan.config = config

local function place()
  local room, refusal = nil, lobbies.refusal(lobby)
  if not refusal then
    room, refusal = placing.create(plan, { lobby.region }, offer)
  end
  if room then
    audit(keys.audit, actor, "room.create", room.name, "detail", lobby.visibility .. " lobby")
  end
  return refusal
end

local reply = kept.once(operation, function()
  local refusal = not fleet.meta.app and apps.NOT_FOUND or placing.refusal_of_name(plan.name) or memory.refusal()
  if refusal then
    return refusal
  elseif lobbies.get(plan.name) then
    return { "room_exists", "roomId: a local lobby has it" }
  elseif open_lobby(lobbies.room_of(lobby.code)) then
    return { "room_exists", "shortCode: another lobby has it" }
  elseif lobby.visibility == "local" then
    lobby.config = config
  else
    lobby.caps = cjson.decode(caps)
    refusal = place()
  end
  if refusal then
    return refusal
  end
  lobbies.add(lobby)
  return { "ok", unpack(lobbies.describe(lobby, config)) }
end)
rooms.commit()
return launch.reply(offer, reply)
