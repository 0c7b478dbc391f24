-- Takes a backup's rooms, lobbies and processes in, and builds their indexes and totals. The source went
-- on while it was read, so a record may come twice, and the first holds.
local assigning = require("hosting.lib.assigning")
local assignments = require("hosting.lib.assignments")
local deployments = require("hosting.lib.deployments")
local dormant = require("hosting.lib.dormant")
local hosting = require("hosting.lib.hosting")
local lobbies = require("hathora.lib.lobbies")
local meta = require("lib.meta")
local orders = require("hosting.lib.orders")
local processes = require("hosting.lib.processes")
local record = require("rooms.lib.record")
local rooms = require("rooms.lib.rooms")
local text = require("lib.text")

local import_records = {}

-- Returns the process of a record, which is added with no rooms unless it is there.
local function process_of(ctx, stored)
  local p = cjson.decode(stored)
  local known = processes.get(ctx, p.id)
  if known then
    return known
  end
  p.rooms, p.departures = 0, nil
  if p.status ~= "stopped" then
    local heard = math.min(p.heard, ctx.now)
    processes.count_in(ctx, p)
    -- Its version may have been deployed after the deployments were read.
    p.heard, p.orphan = heard, p.orphan or not deployments.get(ctx, p.version) or nil
    meta.set(ctx, "last_version", math.max(meta.number(ctx, "last_version"), p.version))
  end
  meta.set(ctx, "hosting", 1)
  processes.save(ctx, p)
  return p
end

local function put_in_process(ctx, room, p)
  local has_space = p.status ~= "stopped" and p.rooms < p.policy.rooms
  processes.attach(ctx, p, room)
  if room.state.hosted.reported then
    processes.note_opened(ctx, p.id, room.name)
  end
  -- Rooms that took turns in a process were each read while they were in it.
  if not has_space then
    rooms.remove(ctx, room, "suspended")
  end
end

function import_records.room(ctx, name, stored, beat, config, its_assignments, process)
  if rooms.load(ctx, name) or hosting.text(ctx, "r " .. name) then
    return
  end
  local room = record.decode(name, stored)
  if not (room.state and room.state.hosted) then
    rooms.restore(ctx, room, beat)
    return
  end
  meta.set(ctx, "hosting", 1)
  dormant.set_config(ctx, name, config)
  hosting.put_text(ctx, "h " .. name, its_assignments)
  if room.state.hosted.status then
    dormant.restore(ctx, room)
    return
  end
  rooms.restore(ctx, room, beat)
  if process == "" then
    assigning.queue(ctx, room)
  else
    put_in_process(ctx, room, process_of(ctx, process))
  end
end

function import_records.lobby(ctx, stored, state)
  local lobby = cjson.decode(stored)
  local asleep = hosting.text(ctx, "r " .. lobby.room)
  local room = rooms.load(ctx, lobby.room) or asleep and record.decode(lobby.room, asleep)
  local hosted = room and room.state and room.state.hosted
  local has_room = hosted and hosted.status ~= "destroyed" or false
  if
    has_room == (lobby.visibility ~= "local") and not (lobbies.get(ctx, lobby.room) or lobbies.room_of(ctx, lobby.code))
  then
    lobby.asleep = has_room and hosted.status == "suspended" or nil
    lobbies.add(ctx, lobby)
    lobbies.set_state(ctx, lobby.room, state)
  end
end

function import_records.process(ctx, stored, samples, past, waiting)
  local p = process_of(ctx, stored)
  hosting.put_text(ctx, "u " .. p.id, samples ~= "" and samples or nil)
  assignments.restore_past(ctx, p, text.split(past, text.ITEM))
  for _, order in ipairs(p.status ~= "stopped" and text.split(waiting, text.ITEM) or {}) do
    orders.add(ctx, p, select(2, orders.read(p.id .. " " .. order)))
  end
  processes.save(ctx, p)
end

return import_records
