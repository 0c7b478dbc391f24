-- Makes a lobby, and unless it is local a hosted room with it.
--
-- Request  offer (hosting/lib/launch.lua), lobby and caps (hathora/lib/lobbies.lua), and plan
--          (hosting/lib/hosted.lua)
-- Reply    the lobby; "need"; or not_found, room_exists, rate_limited, or as create_room.lua
-- Twice    the second run answers as the first
local apps = require("hathora.lib.apps")
local assigning = require("hosting.lib.assigning")
local audit = require("lib.audit")
local launch = require("hosting.lib.launch")
local lobbies = require("hathora.lib.lobbies")
local memory = require("lib.memory")
local operation = require("lib.operation")

-- Returns a refusal or nothing.
local function make_room(ctx, lobby, plan, offer)
  local room, refusal = nil, lobbies.refusal(ctx, lobby)
  if not refusal then
    room, refusal = assigning.create(ctx, plan, { lobby.region }, offer)
  end
  if room then
    audit.add(ctx, "room.create", room.name, "detail", lobby.visibility .. " lobby")
  end
  return refusal
end

return operation.once(function(ctx, request)
  local lobby, plan = request.lobby, request.plan
  local refusal = not ctx.meta.app and apps.NOT_FOUND
    or assigning.refusal_of_name(ctx, plan.name)
    or memory.refusal(ctx)
  if refusal then
    return refusal
  elseif lobbies.get(ctx, plan.name) then
    return { "room_exists", "roomId: a local lobby has it" }
  elseif lobbies.open(ctx, lobbies.room_of(ctx, lobby.code)) then
    return { "room_exists", "shortCode: another lobby has it" }
  elseif lobby.visibility == "local" then
    lobby.config = plan.config or ""
  else
    lobby.caps = request.caps
    refusal = make_room(ctx, lobby, plan, request.offer)
  end
  if refusal then
    return refusal
  end
  lobbies.add(ctx, lobby)
  return lobbies.describe(ctx, lobby, plan.config or "")
end, launch.reply)
