-- Reads rooms, local lobbies or processes, each with all that belongs to it, so that none is torn. Or reads
-- the other fields of hosting's records.
--
-- Request  what: "external", "hosted", "local", "process" or "text"; names or ids; and most_bytes, after which
--          to stop
-- Reply    done, how many of the names it got through; and entries (internal/server/backup/kinds.go)
-- Twice    it writes nothing
local assignments = require("hosting.lib.assignments")
local beat_group = require("rooms.lib.beat_group")
local dormant = require("hosting.lib.dormant")
local hosting = require("hosting.lib.hosting")
local keys = require("lib.keys")
local operation = require("lib.operation")
local orders = require("hosting.lib.orders")
local processes = require("hosting.lib.processes")
local record = require("rooms.lib.record")
local removals = require("seats.lib.removals")
local seat_data = require("seats.lib.seat_data")
local text = require("lib.text")

local MOST_ORDERS = 1000

-- The kinds of field that go with a deployment, a room, a lobby or a process; and the counts for /metrics.
local NOT_TEXT = " v d r c h lobby state code p u l tally "

local function field(ctx, name)
  return hosting.text(ctx, name) or ""
end

local function lobby_entry(ctx, name, is_local)
  local lobby = hosting.text(ctx, "lobby " .. name)
  return lobby
      and (cjson.decode(lobby).visibility == "local") == is_local
      and { "lobby", lobby, field(ctx, "state " .. name) }
    or nil
end

-- Returns a room's record with what lies in other keys, and without what only speaks of this store.
local function self_contained(ctx, room)
  local state = room.state
  if state.removals then
    state.removed, state.removals = removals.all(ctx, room), nil
  end
  if state.data then
    seat_data.take_out(ctx, room)
  end
  state.announced = nil
  return record.encode(room)
end

local function room_entries(ctx, name, is_hosted)
  local live = redis.call("HGET", keys.rooms, name)
  local stored = live or hosting.text(ctx, "r " .. name)
  local room = stored and record.decode(name, stored)
  if not room or is_hosted ~= (room.state and room.state.hosted and true or false) then
    return {}
  elseif room.state and (room.state.removals or room.state.data or room.state.announced) then
    stored = self_contained(ctx, room)
  end
  local beat = live and beat_group.last_seen(redis.call("HGET", keys.beats, beat_group.field(name, room.group))) or ""
  if not is_hosted then
    return { { "room", name, stored, beat, "", "", "" } }
  end
  local process = live and field(ctx, "p " .. room.instance) or ""
  return {
    { "room", name, stored, beat, dormant.config(ctx, name), field(ctx, "h " .. name), process },
    lobby_entry(ctx, name, false),
  }
end

local function process_entry(ctx, id)
  local p = processes.get(ctx, id)
  if p then
    local waiting = text.join(orders.of(ctx, p.machine .. " " .. id, MOST_ORDERS), text.ITEM)
    return {
      "process",
      field(ctx, "p " .. id),
      field(ctx, "u " .. id),
      text.join(assignments.past(ctx, p), text.ITEM),
      waiting,
    }
  end
  return nil
end

local function entries_of(ctx, what, name)
  if what == "external" or what == "hosted" then
    return room_entries(ctx, name, what == "hosted")
  elseif what == "local" then
    return { lobby_entry(ctx, name, true) }
  elseif what == "process" then
    return { process_entry(ctx, name) }
  end
  local value = not string.find(NOT_TEXT, " " .. string.match(name, "^%S*") .. " ", 1, true) and hosting.text(ctx, name)
  return value and { { "text", name, value } } or {}
end

return operation.read(function(ctx, request)
  local entries, done, bytes = {}, 0, 0
  while done < #request.names and bytes < request.most_bytes do
    done = done + 1
    for _, entry in ipairs(entries_of(ctx, request.what, request.names[done])) do
      entries[#entries + 1] = entry
      for _, value in ipairs(entry) do
        bytes = bytes + #value
      end
    end
  end
  return { done = done, entries = entries }
end)
