-- Takes a backup's rooms, lobbies and processes in, and builds their indexes and totals. The source went
-- on while it was read, so a record may come twice, and the first holds.
local args = require("lib.args")
local deployments = require("hosting.lib.deployments")
local dormant = require("hosting.lib.dormant")
local fleet = require("lib.fleet")
local hosting = require("hosting.lib.hosting")
local lobbies = require("hathora.lib.lobbies")
local meta = require("lib.meta")
local orders = require("hosting.lib.orders")
local placing = require("hosting.lib.placing")
local processes = require("hosting.lib.processes")
local record = require("rooms.lib.record")
local rooms = require("rooms.lib.rooms")
local assignments = require("hosting.lib.assignments")
local text = require("lib.text")

local take = {}

-- Returns the process of a record, which is added with no rooms unless it is there.
local function process_of(stored)
  local p = cjson.decode(stored)
  local known = processes.get(p.id)
  if known then
    return known
  end
  p.rooms, p.departures = 0, nil
  if p.status ~= "stopped" then
    local heard = math.min(p.heard, args.now)
    processes.count_in(p)
    -- Its version may have been deployed after the deployments were read.
    p.heard, p.orphan = heard, p.orphan or not deployments.get(p.version) or nil
    meta.set("last_version", math.max(fleet.number("last_version"), p.version))
  end
  meta.set("hosting", 1)
  processes.save(p)
  return p
end

local function put_in_process(room, p)
  local has_space = p.status ~= "stopped" and p.rooms < p.policy.rooms
  processes.attach(p, room)
  if room.marks.hosted.reported then
    processes.note_opened(p.id, room.name)
  end
  -- Rooms that took turns in a process were each read while they were in it.
  if not has_space then
    rooms.remove(room, "suspended")
  end
end

function take.room(name, stored, beat, config, its_assignments, process)
  if rooms.load(name) or hosting.text("r " .. name) then
    return
  end
  local room = record.decode(name, stored)
  if not (room.marks and room.marks.hosted) then
    rooms.restore(room, beat)
    return
  end
  meta.set("hosting", 1)
  dormant.set_config(name, config)
  hosting.put_text("h " .. name, its_assignments)
  if room.marks.hosted.status then
    dormant.restore(room)
    return
  end
  rooms.restore(room, beat)
  if process == "" then
    placing.queue(room)
  else
    put_in_process(room, process_of(process))
  end
end

function take.lobby(stored, state)
  local lobby = cjson.decode(stored)
  local asleep = hosting.text("r " .. lobby.room)
  local room = rooms.load(lobby.room) or asleep and record.decode(lobby.room, asleep)
  local hosted = room and room.marks and room.marks.hosted
  local has_room = hosted and hosted.status ~= "destroyed" or false
  if has_room == (lobby.visibility ~= "local") and not (lobbies.get(lobby.room) or lobbies.room_of(lobby.code)) then
    lobby.asleep = has_room and hosted.status == "suspended" or nil
    lobbies.add(lobby)
    lobbies.set_state(lobby.room, state)
  end
end

function take.process(stored, samples, past, waiting)
  local p = process_of(stored)
  hosting.put_text("u " .. p.id, samples ~= "" and samples or nil)
  assignments.restore_past(p, text.split(past, text.ITEM))
  for _, order in ipairs(p.status ~= "stopped" and text.split(waiting, text.ITEM) or {}) do
    orders.add(p, select(2, orders.read(p.id .. " " .. order)))
  end
  processes.save(p)
end

return take
