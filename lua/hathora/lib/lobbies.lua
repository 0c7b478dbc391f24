-- What an app keeps beside a room that a player made. A lobby goes when its room is destroyed.
--
-- room, code, visibility, region, player, created
-- caps     source, and how many live lobbies it and the public list may have, as when it was made
-- asleep   its room is suspended, and it counts for neither
-- config   only for a local lobby, which has no room
local deadlines = require("rooms.lib.deadlines")
local dormant = require("hosting.lib.dormant")
local hosting = require("hosting.lib.hosting")
local text = require("lib.text")

local lobbies = {}

local MOST_LOCAL = 200

local function entries(lobby)
  if lobby.visibility == "local" then
    return { "local " .. lobby.created .. " " .. lobby.room }
  elseif lobby.asleep then
    return {}
  end
  local public = "lobby " .. text.pad(9999999999999 - lobby.created, 13) .. " " .. lobby.room
  return { "source " .. lobby.caps.source .. " " .. lobby.room, lobby.visibility == "public" and public or nil }
end

function lobbies.get(ctx, name)
  return name and hosting.get(ctx, "lobby " .. name, entries)
end

function lobbies.room_of(ctx, code)
  return hosting.text(ctx, "code " .. code)
end

function lobbies.set_state(ctx, name, state)
  hosting.put_text(ctx, "state " .. name, state ~= "" and state or nil)
end

function lobbies.forget(ctx, name)
  local lobby = lobbies.get(ctx, name)
  if lobby then
    hosting.put(ctx, "lobby " .. name, nil)
    hosting.put_text(ctx, "code " .. lobby.code, nil)
    lobbies.set_state(ctx, name, "")
  end
end

-- Adds a lobby. The oldest local one makes way for a new one.
function lobbies.add(ctx, lobby)
  if lobby.visibility == "local" and hosting.count(ctx, "local ") >= MOST_LOCAL then
    lobbies.forget(ctx, string.match(hosting.range(ctx, "local ", 1)[1], "%S+$"))
  end
  lobby.created = lobby.created or ctx.now
  hosting.put(ctx, "lobby " .. lobby.room, lobby, entries)
  hosting.put_text(ctx, "code " .. lobby.code, lobby.room)
end

-- Has a room's lobby, if there is one, follow the room: "live", "suspended" or "destroyed".
function lobbies.follow(ctx, name, status)
  local lobby = lobbies.get(ctx, name)
  if status == "destroyed" then
    lobbies.forget(ctx, name)
  elseif lobby then
    lobby.asleep = status == "suspended" or nil
    hosting.put(ctx, "lobby " .. name, lobby, entries)
  end
end

-- Returns the refusal for a lobby that may not become live.
function lobbies.refusal(ctx, lobby)
  local caps = lobby and lobby.caps
  if not caps then
    return nil
  elseif lobby.visibility == "public" and caps.public > 0 and hosting.count(ctx, "lobby ") >= caps.public then
    return { "rate_limited", "visibility: the app has its limit of " .. caps.public .. " public lobbies" }
  elseif caps.of_source > 0 and hosting.count(ctx, "source " .. caps.source .. " ") >= caps.of_source then
    return {
      "rate_limited",
      "the address that asked for this lobby has its limit of " .. caps.of_source .. " live ones",
    }
  end
  return nil
end

-- Whoever wakes a lobby with no key is held to the same caps.
function lobbies.refusal_to_wake(ctx, name)
  return lobbies.refusal(ctx, lobbies.get(ctx, name))
end

-- Returns up to limit entries of the public list, newest first, after an earlier one. Each ends in a room's name.
function lobbies.public(ctx, limit, after)
  return hosting.range(ctx, "lobby ", limit, after)
end

-- Returns a lobby as Go reads it.
function lobbies.describe(ctx, lobby, config)
  return {
    record = hosting.text(ctx, "lobby " .. lobby.room),
    created = lobby.created,
    config = config,
    state = hosting.text(ctx, "state " .. lobby.room) or "",
  }
end

-- Returns the lobby of a name as it is now and as Go reads it, and its live room if it has one; or nothing.
function lobbies.open(ctx, name)
  if not lobbies.get(ctx, name) then
    return nil
  end
  local room = deadlines.open(ctx, name)
  if not room then
    dormant.open(ctx, name)
  end
  local lobby = lobbies.get(ctx, name)
  return lobby and lobbies.describe(ctx, lobby, lobby.config or dormant.config(ctx, name)), room
end

return lobbies
