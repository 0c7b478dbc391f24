-- What an app keeps beside a room that a player made. A lobby goes when its room is destroyed.
--
-- room, code, visibility, region, player, created
-- caps     source, and how many live lobbies it and the public list may have, as when it was made
-- asleep   its room is suspended, and it counts for neither
-- config   only for a local lobby, which has no room
local args = require("lib.args")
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

function lobbies.get(name)
  return name and hosting.get("lobby " .. name, entries)
end

function lobbies.room_of(code)
  return hosting.text("code " .. code)
end

function lobbies.set_state(name, state)
  hosting.put_text("state " .. name, state ~= "" and state or nil)
end

function lobbies.forget(name)
  local lobby = lobbies.get(name)
  if lobby then
    hosting.put("lobby " .. name, nil)
    hosting.put_text("code " .. lobby.code, nil)
    lobbies.set_state(name, "")
  end
end

-- Adds a lobby. The oldest local one makes way for a new one.
function lobbies.add(lobby)
  if lobby.visibility == "local" and hosting.count("local ") >= MOST_LOCAL then
    lobbies.forget(string.match(hosting.range("local ", 1)[1], "%S+$"))
  end
  lobby.created = lobby.created or args.now
  hosting.put("lobby " .. lobby.room, lobby, entries)
  hosting.put_text("code " .. lobby.code, lobby.room)
end

-- Has a room's lobby, if there is one, follow the room: "live", "suspended" or "destroyed".
function lobbies.follow(name, status)
  local lobby = lobbies.get(name)
  if status == "destroyed" then
    lobbies.forget(name)
  elseif lobby then
    lobby.asleep = status == "suspended" or nil
    hosting.put("lobby " .. name, lobby, entries)
  end
end

-- Returns the refusal for a lobby that may not become live.
function lobbies.refusal(lobby)
  local caps = lobby and lobby.caps
  if not caps then
    return nil
  elseif lobby.visibility == "public" and caps.public > 0 and hosting.count("lobby ") >= caps.public then
    return { "rate_limited", "visibility: the app has its limit of " .. caps.public .. " public lobbies" }
  elseif caps.of_source > 0 and hosting.count("source " .. caps.source .. " ") >= caps.of_source then
    return {
      "rate_limited",
      "the address that asked for this lobby has its limit of " .. caps.of_source .. " live ones",
    }
  end
  return nil
end

-- Whoever wakes a lobby with no key is held to the same caps.
function lobbies.refusal_to_wake(name)
  return lobbies.refusal(lobbies.get(name))
end

-- Returns up to limit entries of the public list, newest first, after an earlier one. Each ends in a room's name.
function lobbies.public(limit, after)
  return hosting.range("lobby ", limit, after)
end

-- Returns a lobby as Go reads it: the record, its time, its config and its state.
function lobbies.describe(lobby, config)
  return { hosting.text("lobby " .. lobby.room), lobby.created, config, hosting.text("state " .. lobby.room) or "" }
end

return lobbies
