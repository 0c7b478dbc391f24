-- Finds a process for a hosted room: one that has space, else a new one.
local args = require("lib.args")
local deadlines = require("rooms.lib.deadlines")
local deployments = require("hosting.lib.deployments")
local details = require("hosting.lib.details")
local dormant = require("hosting.lib.dormant")
local drains = require("rooms.lib.drains")
local fleet = require("lib.fleet")
local hosted = require("hosting.lib.hosted")
local hosting = require("hosting.lib.hosting")
local launch = require("hosting.lib.launch")
local orders = require("hosting.lib.orders")
local processes = require("hosting.lib.processes")
local rooms = require("rooms.lib.rooms")
local sessions = require("rooms.lib.sessions")
local signals = require("lib.signals")
local tally = require("hosting.lib.tally")

local placing = {}

-- One room with a bad config must not keep the others from starting.
local FAILURES_BEFORE_BACKOFF = 3
local MOST_TRIES, MOST_CANDIDATES, MOST_WAITING = 5, 64, 500

local function with_space(deployment, region)
  local prefix = "space " .. deployment.version .. " " .. (region ~= "" and region .. " " or "")
  for _, limit in ipairs({ 1, MOST_CANDIDATES }) do
    local entries = hosting.range(prefix, limit)
    for _, entry in ipairs(entries) do
      local p = processes.of_entry(entry)
      if processes.is_stale(p) then
        processes.judge_silence(p)
      elseif not drains.cover(p.id, p.region, p.version) then
        return p
      end
    end
    if #entries == 0 then
      break
    end
  end
  return nil
end

-- Returns why no process may be started in a region, if none may.
local function obstacle(deployment, asked, offer)
  local region = offer.machine and offer.asked == asked and offer.region or asked
  if drains.cover("", region, deployment.version) then
    return "a drain of the fleet covers " .. (region ~= "" and "region " .. region or "every region")
  elseif launch.is_at_limit(deployment) then
    return "the fleet has reached its max_processes of " .. deployment.max_processes
  end
  return launch.backs_off(deployment, region, FAILURES_BEFORE_BACKOFF) or launch.full(offer, asked)
end

local function no_capacity(deployment, region, offer, cause)
  local full = region and launch.full(offer, region)
  -- An app's players name regions, and must not fill its list of processes.
  if full and not fleet.meta.app then
    launch.record_full(offer, deployment, region, full)
  end
  local is_known = offer.has_machines and offer.has_machines[region] or deployment.warm and deployment.warm[region]
  tally.no_capacity(region or "", is_known)
  return { "no_capacity", cause }
end

-- Returns a new process, which is not saved yet, whether or not another has space; or nil and a reply.
function placing.new_process(deployment, region, offer)
  local cause = obstacle(deployment, region, offer)
  if cause then
    return nil, no_capacity(deployment, region, offer, cause)
  end
  return launch.start(offer, deployment, region)
end

-- Returns a process in the first region that has space, where "" is any; or nil and a reply.
local function find(deployment, regions, offer, avoid)
  local causes, said = {}, {}
  for _, region in ipairs(regions) do
    local p = with_space(deployment, region)
    if p then
      return p
    end
    local cause = obstacle(deployment, region, offer)
    if not cause then
      return launch.start(offer, deployment, region, avoid)
    end
    -- Several regions may share a cause, or its hint.
    for clause in string.gmatch(cause, " ?([^;]+)") do
      causes[#causes + 1] = not said[clause] and clause or nil
      said[clause] = true
    end
  end
  local cause = causes[1] and table.concat(causes, "; ") or "no region is within max_latency_ms"
  return nil, no_capacity(deployment, regions[1], offer, cause)
end

local function announce(p, room)
  if p.status == "starting" and not p.first and p.rooms == 1 and orders.waits(p, orders.START) then
    p.first = room.name
    processes.save(p)
  end
  orders.add(p, orders.OPEN, room.name, room.session)
end

-- Makes a hosted room from a plan (hosting/lib/hosted.lua), whose name no live or suspended room has. Returns
-- the room; or nil and a reply.
function placing.create(plan, regions, offer)
  local deployment, refusal = deployments.choose(plan.version)
  refusal = refusal or deadlines.refusal_of_new_room()
  if refusal then
    return nil, refusal
  end
  plan.capacity, plan.session = plan.capacity or deployment.capacity, offer.session
  if (plan.seats or 0) > plan.capacity then
    return nil,
      { "no_room", "a party of " .. plan.seats .. " does not fit a new room, which has " .. plan.capacity .. " seats" }
  end
  local p, reply = find(deployment, regions, offer)
  if not p then
    return nil, reply
  end
  local room = hosted.create(plan, p)
  announce(p, room)
  return room
end

local function process_for(room, offer)
  local marks = room.marks.hosted
  local deployment, refusal = deployments.choose(deployments.get(marks.pinned) and marks.pinned or nil)
  if not deployment then
    return nil, refusal
  end
  return find(deployment, { room.region }, offer, marks.avoid)
end

-- Has a live room with no process wait for one.
function placing.queue(room)
  hosting.file("unplaced " .. room.name .. " " .. (room.marks.hosted.left or ""), true)
  signals.fleet()
end

-- Wakes a suspended room. It waits with no process while the one that it left may still have it.
-- Returns the room; or nil and a reply.
function placing.wake(room, offer)
  local p, reply
  if processes.holds_back(room.marks.hosted.left, room.name) == 0 then
    p, reply = process_for(room, offer)
    if not p then
      return nil, reply
    end
  end
  hosted.rouse(room)
  room.marks.hosted.woken = true
  if p then
    hosted.assign(room, p, offer.session)
    announce(p, room)
  else
    rooms.update(room)
    placing.queue(room)
  end
  return room
end

-- Takes a room that never became active out of a process that failed it, to be placed again.
function placing.again(room, p, cause)
  local marks = room.marks.hosted
  marks.tries, marks.avoid, marks.error = (marks.tries or 0) + 1, not p.started and p.machine or nil, cause
  if marks.tries >= MOST_TRIES then
    tally.no_capacity(p.region, true)
    rooms.remove(room, "no_capacity")
    return
  end
  sessions.finish(room.name, room.session, "replaced")
  processes.detach(p, room)
  marks.sdk, marks.reported = nil, nil
  rooms.move(room, function()
    details.set_place(room, "", "", room.region)
  end)
  placing.queue(room)
end

local function place(room, offer)
  local p, reply = process_for(room, offer)
  if p then
    hosted.assign(room, p, offer.session)
    announce(p, room)
  elseif reply[1] == "need" then
    return reply
  else
    local marks = room.marks.hosted
    marks.error = marks.tries and marks.error and marks.error .. "; " .. reply[2] or reply[2]
    rooms.remove(room, "no_capacity", nil, args.now)
  end
  return nil
end

-- Places up to limit rooms that wait for a process. Returns the ms until more can be, or nil and a reply.
function placing.place_waiting(offer, limit)
  local wait = math.huge
  for _, entry in ipairs(hosting.range("unplaced ", MOST_WAITING)) do
    local name, left = string.match(entry, "^(%S+) (%S*)$")
    local held_back = processes.holds_back(left, name)
    if held_back > 0 or limit == 0 then
      wait = math.min(wait, held_back)
    else
      limit = limit - 1
      local room = deadlines.open(name)
      local waits = room and room.instance == "" and (room.marks.hosted.left or "") == left
      local need = waits and place(room, offer)
      if need then
        return nil, need
      end
      hosting.file("unplaced " .. entry, false)
    end
  end
  return wait
end

-- Returns the room of a name for one who wants to get in: live, or else suspended and to be woken.
function placing.open(name)
  local room = deadlines.open(name)
  if room then
    return room
  end
  return dormant.open(name)
end

-- Returns the refusal for a new room whose name a live or suspended one has.
function placing.refusal_of_name(name)
  local taken, status = placing.open(name)
  if taken and status ~= "destroyed" then
    return { "room_exists", "the fleet has a " .. (status or "live") .. " room " .. name .. " already" }
  end
  return nil
end

return placing
