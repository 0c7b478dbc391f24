-- Reads rooms, local lobbies or processes, each with all that belongs to it, so that none is torn. Or reads
-- the other fields of hosting's records.
--
-- KEYS   the fleet's keys (lib/keys.lua)
-- ARGV   "external", "hosted", "local", "process" or "text", the bytes after which to stop, then names or ids
-- Reply  "ok", how many of the names it got through, then entries (internal/server/backup/kinds.go)
-- Twice  it writes nothing
local args = require("lib.args")
local dormant = require("hosting.lib.dormant")
local hosting = require("hosting.lib.hosting")
local keys = require("lib.keys")
local orders = require("hosting.lib.orders")
local processes = require("hosting.lib.processes")
local record = require("rooms.lib.record")
local roll = require("rooms.lib.roll")
local assignments = require("hosting.lib.assignments")
local text = require("lib.text")

local MOST_ORDERS = 1000

-- The kinds of field that go with a deployment, a room, a lobby or a process; and the counts for /metrics.
local NOT_TEXT = " v d r c h lobby state code p u l tally "

local what, most_bytes = args.take(2)
local reply, bytes, read = { "ok", 0 }, 0, {}

local function add(entry)
  reply[#reply + 1] = entry
  for _, value in ipairs(entry) do
    bytes = bytes + #value
  end
end

local function field(name)
  return hosting.text(name) or ""
end

local function add_lobby(name, is_local)
  local lobby = hosting.text("lobby " .. name)
  if lobby and (cjson.decode(lobby).visibility == "local") == is_local then
    add({ "lobby", lobby, field("state " .. name) })
  end
end

local function add_room(name, is_hosted)
  local live = redis.call("HGET", keys.rooms, name)
  local stored = live or hosting.text("r " .. name)
  local room = stored and record.decode(name, stored)
  if not room or is_hosted ~= (room.marks and room.marks.hosted and true or false) then
    return
  end
  local beat = live and roll.stamp(redis.call("HGET", keys.beats, roll.field(name, room.roll))) or ""
  if is_hosted then
    add({
      "room",
      name,
      stored,
      beat,
      dormant.config(name),
      field("h " .. name),
      live and field("p " .. room.instance) or "",
    })
    add_lobby(name, false)
  else
    add({ "room", name, stored, beat, "", "", "" })
  end
end

function read.external(name)
  add_room(name, false)
end

function read.hosted(name)
  add_room(name, true)
end

read["local"] = function(name)
  add_lobby(name, true)
end

function read.text(name)
  local value = not string.find(NOT_TEXT, " " .. string.match(name, "^%S*") .. " ", 1, true) and hosting.text(name)
  if value then
    add({ "text", name, value })
  end
end

function read.process(id)
  local p = processes.get(id)
  if p then
    local waiting = text.join(orders.of(p.machine .. " " .. id, MOST_ORDERS), text.ITEM)
    add({ "process", field("p " .. id), field("u " .. id), text.join(assignments.past(p), text.ITEM), waiting })
  end
end

while args.more() and bytes < tonumber(most_bytes) do
  read[what]((args.take(1)))
  reply[2] = reply[2] + 1
end
return reply
