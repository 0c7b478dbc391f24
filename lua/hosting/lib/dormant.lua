-- Hosted rooms that are suspended or destroyed, and every hosted room's config.
--
-- Such a room is a record like any other (rooms/lib/record.lua), outside the fleet's rooms and their
-- indexes. Its state.hosted has its status, and at: since when.
local assignments = require("hosting.lib.assignments")
local events = require("lib.events")
local hosting = require("hosting.lib.hosting")
local meta = require("lib.meta")
local record = require("rooms.lib.record")
local removals = require("seats.lib.removals")
local saves = require("hosting.lib.saves")
local signals = require("lib.signals")
local text = require("lib.text")

local dormant = {}

local DESTROYED_KEPT_MS = 86400000

function dormant.config(ctx, name)
  return hosting.text(ctx, "c " .. name) or ""
end

function dormant.set_config(ctx, name, config)
  hosting.put_text(ctx, "c " .. name, config ~= "" and config or nil)
end

local function file(ctx, room, present)
  local hosted = room.state.hosted
  hosting.file(ctx, hosted.status .. " " .. hosted.at .. " " .. room.name, present)
  if hosted.status == "suspended" then
    meta.add(ctx, "suspended", present and 1 or -1)
  end
end

-- Has a room's lobby, if there is one, follow the room's status (hathora/lib/lobbies.lua).
function dormant.tell_lobby(ctx, name, status)
  if ctx.meta.app then
    require("hathora.lib.lobbies").follow(ctx, name, status)
  end
end

function dormant.count_seats(room)
  room.players, room.held, room.free = "0", "0", room.capacity
  room.availability = room.state.drain and "draining" or room.capacity == "0" and "full" or "open"
end

function dormant.save(ctx, room)
  removals.settle(ctx, room)
  hosting.put_text(ctx, "r " .. room.name, record.encode(room))
end

-- Adds a room from a backup.
function dormant.restore(ctx, room)
  file(ctx, room, true)
  dormant.save(ctx, room)
end

-- Takes a room out, to make it live again or to free its name. Its config stays.
function dormant.take_out(ctx, room)
  file(ctx, room, false)
  hosting.put_text(ctx, "r " .. room.name, nil)
  room.state.hosted.status = nil
end

function dormant.forget(ctx, room)
  dormant.take_out(ctx, room)
  dormant.set_config(ctx, room.name, "")
  removals.forget(ctx, room)
  assignments.forget_room(ctx, room.name)
end

-- Keeps a room that is not among the fleet's, and says so in an event.
function dormant.put(ctx, room, status, reason, at, result)
  local hosted = room.state.hosted
  hosted.status, hosted.reason, hosted.at = status, reason, at
  if status == "destroyed" then
    room.availability, room.free = "session_closing", "0"
    saves.set(ctx, room.name, nil)
    events.room(ctx, "room.removed", room, "reason", reason, "result", result or "")
  else
    events.room(ctx, "room.suspended", room, "reason", reason)
  end
  file(ctx, room, true)
  dormant.save(ctx, room)
  dormant.tell_lobby(ctx, room.name, status)
  signals.room(ctx, room.name)
end

function dormant.destroy(ctx, room, reason, at)
  dormant.take_out(ctx, room)
  room.state.hosted.seats = nil
  dormant.put(ctx, room, "destroyed", reason, at)
end

local function lifetime(ctx, status)
  return status == "destroyed" and DESTROYED_KEPT_MS or ctx.settings.suspended_ttl_ms
end

-- Returns a room that is suspended or destroyed as it is now, or nothing. Its status is the second result.
function dormant.open(ctx, name)
  local stored = ctx.meta.hosting and hosting.text(ctx, "r " .. name)
  if not stored then
    return nil
  end
  local room = record.decode(name, stored)
  local hosted = room.state.hosted
  while lifetime(ctx, hosted.status) > 0 and hosted.at + lifetime(ctx, hosted.status) <= ctx.now do
    if hosted.status == "destroyed" then
      dormant.forget(ctx, room)
      return nil
    end
    dormant.destroy(ctx, room, "expired", hosted.at + lifetime(ctx, hosted.status))
  end
  return room, hosted.status
end

-- Returns up to limit entries of a status, oldest first, after an earlier one. Each ends in a room's name.
function dormant.entries(ctx, status, limit, after)
  return hosting.range(ctx, status .. " ", limit, after)
end

-- Applies the time to up to limit rooms of each status, and returns the ms until it must be again.
function dormant.expire(ctx, limit)
  local wait = math.huge
  for _, status in ipairs({ "suspended", "destroyed" }) do
    local first = lifetime(ctx, status) > 0 and dormant.entries(ctx, status, 1)[1]
    local left = first and tonumber(string.match(first, "^%d+")) + lifetime(ctx, status) - ctx.now or math.huge
    for _, entry in ipairs(left <= 0 and dormant.entries(ctx, status, limit) or {}) do
      dormant.open(ctx, string.match(entry, "%S+$"))
    end
    wait = math.min(wait, math.max(0, left))
  end
  return wait
end

-- Returns what Go reads as a room, as rooms.describe does.
function dormant.describe(room)
  return room.name .. text.FIELD .. "0" .. text.FIELD .. room.state.hosted.at .. text.FIELD .. record.summary(room)
end

-- Returns the refusal for an operation that needs a live room.
function dormant.refusal(room)
  local hosted = room.state.hosted
  if hosted.status == "suspended" then
    return { "room_closed", "room " .. room.name .. " is suspended; asking for its connection wakes it" }
  end
  local cause = hosted.error and ": " .. hosted.error or ""
  return { "room_destroyed", "room " .. room.name .. " was destroyed (" .. hosted.reason .. ")" .. cause }
end

return dormant
