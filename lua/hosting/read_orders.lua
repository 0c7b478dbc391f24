-- Takes an agent's word that some orders are done, and reads its next ones.
--
-- Request  machine, and done: the ids of the orders that are done
-- Reply    orders; or "again". Each has its id, its process and one of: start, with the deployment, the app's
--          secret, the first rooms and the save; open, a room (hosting/lib/hosted.lua); remove, with name and
--          session; kick, with the player; report; and stop, with delay_ms
-- Twice    it answers the same
local deadlines = require("rooms.lib.deadlines")
local deployments = require("hosting.lib.deployments")
local hosted = require("hosting.lib.hosted")
local hosting = require("hosting.lib.hosting")
local operation = require("lib.operation")
local orders = require("hosting.lib.orders")
local processes = require("hosting.lib.processes")
local saves = require("hosting.lib.saves")

local MOST_ORDERS = 50

local function room_in(ctx, p, name, session)
  local room = name and deadlines.open(ctx, name)
  return room and room.instance == p.id and (not session or room.session == session) and room
end

-- Returns the process, kind, name and session of one of a machine's orders.
local function read(ctx, machine, id)
  local process, kind, name, session = orders.read(id)
  local p = processes.get(ctx, process)
  return p and p.machine == machine and p, kind, name, session
end

-- Returns what an order says now, or nothing when it has become moot.
local function describe(ctx, p, kind, name, session)
  if kind == orders.START then
    local deployment, first = p.status == "starting" and deployments.get(ctx, p.version), room_in(ctx, p, p.first)
    local start = deployment
      and {
        deployment = deployments.describe(ctx, deployment),
        secret = hosting.text(ctx, "app secret") or "",
        saved = first and saves.file(ctx, first.name) or "",
        rooms = first and { hosted.describe(ctx, first) } or {},
      }
    return start and { start = start }
  elseif kind == orders.OPEN then
    local room = room_in(ctx, p, name, session)
    return room and { open = hosted.describe(ctx, room) }
  elseif kind == orders.KICK then
    return room_in(ctx, p, name) and { kick = { player = session } }
  elseif kind == orders.REPORT then
    return p.stale and { report = true }
  elseif kind == orders.REMOVE then
    return not room_in(ctx, p, name, session) and { remove = { name = name, session = session } }
  end
  return { stop = { delay_ms = processes.lingers(ctx, p) } }
end

-- An open goes out with the number of the room's updates after its id, and is done only for that number.
local function edition(ctx, name)
  local room = deadlines.open(ctx, name)
  return "#" .. (room and room.state and room.state.hosted and room.state.hosted.updates or 0)
end

local function finish(ctx, machine, done)
  local id, sent = string.match(done, "^([^#]*)(.*)$")
  local p, kind, name, session = read(ctx, machine, id)
  local room = p and p.status == "running" and kind == orders.OPEN and room_in(ctx, p, name, session)
  if room then
    hosted.ready(ctx, room, p)
  end
  local outdated = kind == orders.OPEN and sent ~= "" and sent ~= edition(ctx, name)
  if p and not outdated then
    orders.finish(ctx, machine, id)
  end
end

return operation.write(function(ctx, request)
  local machine, list = request.machine, {}
  for _, done in ipairs(request.done) do
    finish(ctx, machine, done)
  end
  local ids = orders.of(ctx, machine, MOST_ORDERS)
  for _, id in ipairs(ids) do
    local p, kind, name, session = read(ctx, machine, id)
    local order = p and describe(ctx, p, kind, name, session)
    if order then
      order.id, order.process = kind == orders.OPEN and id .. edition(ctx, name) or id, p.id
      list[#list + 1] = order
    else
      orders.finish(ctx, machine, id)
    end
  end
  return #ids == MOST_ORDERS and #list == 0 and { "again" } or { orders = list }
end)
