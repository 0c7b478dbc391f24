-- Takes an agent's word that some orders are done, and reads its next ones.
--
-- KEYS   the fleet's keys (lib/keys.lua)
-- ARGV   machine, then the id of each order that is done
-- Reply  "ok", then for each order its id, its process, and one of: "start", the deployment
--        (hosting/lib/deployments.lua), the app's secret or "", and perhaps the first room; "open" and the
--        room (hosting/lib/hosted.lua); "remove", name and session; "stop" and the delay. Or "again"
-- Twice  it answers the same
local args = require("lib.args")
local deadlines = require("rooms.lib.deadlines")
local deployments = require("hosting.lib.deployments")
local dormant = require("hosting.lib.dormant")
local hosted = require("hosting.lib.hosted")
local hosting = require("hosting.lib.hosting")
local orders = require("hosting.lib.orders")
local processes = require("hosting.lib.processes")
local rooms = require("rooms.lib.rooms")

local MOST_ORDERS = 50

local machine = args.take(1)

local function room_in(p, name, session)
  local room = name and deadlines.open(name)
  return room and room.instance == p.id and (not session or room.session == session) and room
end

-- Returns the process, kind, name and session of one of this machine's orders.
local function read(id)
  local process, kind, name, session = orders.read(id)
  local p = processes.get(process)
  return p and p.machine == machine and p, kind, name, session
end

-- Returns what an order says now, or nothing when it has become moot.
local function describe(p, kind, name, session)
  if kind == orders.START then
    local deployment, first = p.status == "starting" and deployments.get(p.version), room_in(p, p.first)
    local secret = hosting.text("app secret") or ""
    return deployment and { "start", deployments.describe(deployment), secret, first and hosted.describe(first) or nil }
  elseif kind == orders.OPEN then
    local room = room_in(p, name, session)
    return room and { "open", hosted.describe(room) }
  elseif kind == orders.REMOVE then
    return not room_in(p, name, session) and { "remove", name, session }
  end
  return { "stop", processes.lingers(p) }
end

-- An open goes out with a digest of the room's config after its id, and is done only for that config.
local function digest(name)
  return "#" .. string.sub(redis.sha1hex(dormant.config(name)), 1, 16)
end

for _, done in ipairs(args.rest()) do
  local id, sent = string.match(done, "^([^#]*)(.*)$")
  local p, kind, name, session = read(id)
  local room = p and p.status == "running" and kind == orders.OPEN and room_in(p, name, session)
  if room then
    hosted.ready(room, p)
  end
  local outdated = kind == orders.OPEN and sent ~= "" and sent ~= digest(name)
  if p and not outdated then
    orders.finish(machine, id)
  end
end

local reply, ids = { "ok" }, orders.of(machine, MOST_ORDERS)
for _, id in ipairs(ids) do
  local p, kind, name, session = read(id)
  local order = p and describe(p, kind, name, session)
  if order then
    reply[#reply + 1] = { kind == orders.OPEN and id .. digest(name) or id, p.id, unpack(order) }
  else
    orders.finish(machine, id)
  end
end
rooms.commit()
return #ids == MOST_ORDERS and #reply == 1 and { "again" } or reply
