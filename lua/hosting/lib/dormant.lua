-- Hosted rooms that are suspended or destroyed, and every hosted room's config.
--
-- Such a room is a record like any other (rooms/lib/record.lua), outside the fleet's rooms and their
-- indexes. Its marks.hosted has its status, and at: since when.
local args = require("lib.args")
local events = require("lib.events")
local fleet = require("lib.fleet")
local hosting = require("hosting.lib.hosting")
local meta = require("lib.meta")
local record = require("rooms.lib.record")
local signals = require("lib.signals")
local assignments = require("hosting.lib.assignments")
local text = require("lib.text")

local dormant = {}

local DESTROYED_KEPT_MS = 86400000

function dormant.config(name)
  return hosting.text("c " .. name) or ""
end

function dormant.set_config(name, config)
  hosting.put_text("c " .. name, config ~= "" and config or nil)
end

local function file(room, present)
  local hosted = room.marks.hosted
  hosting.file(hosted.status .. " " .. hosted.at .. " " .. room.name, present)
  if hosted.status == "suspended" then
    meta.add("suspended", present and 1 or -1)
  end
end

-- Has a room's lobby, if there is one, follow the room's status (hathora/lib/lobbies.lua).
function dormant.tell_lobby(name, status)
  if fleet.meta.app then
    require("hathora.lib.lobbies").follow(name, status)
  end
end

function dormant.save(room)
  hosting.put_text("r " .. room.name, record.encode(room))
end

-- Adds a room from a backup.
function dormant.restore(room)
  file(room, true)
  dormant.save(room)
end

-- Takes a room out, to make it live again or to free its name. Its config stays.
function dormant.take_out(room)
  file(room, false)
  hosting.put_text("r " .. room.name, nil)
  room.marks.hosted.status = nil
end

function dormant.forget(room)
  dormant.take_out(room)
  dormant.set_config(room.name, "")
  assignments.forget_room(room.name)
end

-- Keeps a room that is not among the fleet's, and says so in an event.
function dormant.put(room, status, reason, at, result)
  local hosted = room.marks.hosted
  hosted.status, hosted.reason, hosted.at = status, reason, at
  if status == "destroyed" then
    room.placement, room.free = "session_closing", "0"
    events.room("room.removed", room, "reason", reason, "result", result or "")
  else
    events.room("room.suspended", room, "reason", reason)
  end
  file(room, true)
  dormant.save(room)
  dormant.tell_lobby(room.name, status)
  signals.room(room.name)
end

function dormant.destroy(room, reason, at)
  dormant.take_out(room)
  room.marks.hosted.seats = nil
  dormant.put(room, "destroyed", reason, at)
end

local function lifetime(status)
  return status == "destroyed" and DESTROYED_KEPT_MS or fleet.settings.suspended_ttl_ms
end

-- Returns a room that is suspended or destroyed as it is now, or nothing. Its status is the second result.
function dormant.open(name)
  local stored = fleet.meta.hosting and hosting.text("r " .. name)
  if not stored then
    return nil
  end
  local room = record.decode(name, stored)
  local hosted = room.marks.hosted
  while lifetime(hosted.status) > 0 and hosted.at + lifetime(hosted.status) <= args.now do
    if hosted.status == "destroyed" then
      dormant.forget(room)
      return nil
    end
    dormant.destroy(room, "expired", hosted.at + lifetime(hosted.status))
  end
  return room, hosted.status
end

-- Returns up to limit entries of a status, oldest first, after an earlier one. Each ends in a room's name.
function dormant.entries(status, limit, after)
  return hosting.range(status .. " ", limit, after)
end

-- Applies the time to up to limit rooms of each status, and returns the ms until it must be again.
function dormant.expire(limit)
  local wait = math.huge
  for _, status in ipairs({ "suspended", "destroyed" }) do
    local first = lifetime(status) > 0 and dormant.entries(status, 1)[1]
    local left = first and tonumber(string.match(first, "^%d+")) + lifetime(status) - args.now or math.huge
    for _, entry in ipairs(left <= 0 and dormant.entries(status, limit) or {}) do
      dormant.open(string.match(entry, "%S+$"))
    end
    wait = math.min(wait, math.max(0, left))
  end
  return wait
end

-- Returns what Go reads as a room, as rooms.describe does.
function dormant.describe(room)
  return room.name .. text.FIELD .. "0" .. text.FIELD .. room.marks.hosted.at .. text.FIELD .. record.summary(room)
end

-- Returns the refusal for an operation that needs a live room.
function dormant.refusal(room)
  local hosted = room.marks.hosted
  if hosted.status == "suspended" then
    return { "room_closed", "room " .. room.name .. " is suspended; asking for its connection wakes it" }
  end
  local cause = hosted.error and ": " .. hosted.error or ""
  return { "room_destroyed", "room " .. room.name .. " was destroyed (" .. hosted.reason .. ")" .. cause }
end

return dormant
