-- Finds a process for a hosted room: one that has space, else a new one.
local audit = require("lib.audit")
local configs = require("hosting.lib.configs")
local deadlines = require("rooms.lib.deadlines")
local deployments = require("hosting.lib.deployments")
local details = require("hosting.lib.details")
local dormant = require("hosting.lib.dormant")
local drains = require("rooms.lib.drains")
local hangs = require("hosting.lib.hangs")
local hosted = require("hosting.lib.hosted")
local hosting = require("hosting.lib.hosting")
local launch = require("hosting.lib.launch")
local orders = require("hosting.lib.orders")
local process_counts = require("hosting.lib.process_counts")
local processes = require("hosting.lib.processes")
local rooms = require("rooms.lib.rooms")
local saves = require("hosting.lib.saves")
local sessions = require("rooms.lib.sessions")
local signals = require("lib.signals")
local teams = require("seats.lib.teams")

local assigning = {}

-- One room with a bad config must not keep the others from starting.
local FAILURES_BEFORE_BACKOFF = 3
local MOST_TRIES, MOST_CANDIDATES, MOST_WAITING = 5, 64, 500

local function with_space(ctx, deployment, region, has_config)
  local prefix = "space " .. deployment.version .. " " .. (region ~= "" and region .. " " or "")
  for _, limit in ipairs({ 1, MOST_CANDIDATES }) do
    local entries = hosting.range(ctx, prefix, limit)
    for _, entry in ipairs(entries) do
      local p = processes.of_entry(ctx, entry)
      if processes.is_stale(ctx, p) then
        processes.judge_silence(ctx, p)
      elseif
        not (hangs.is_late(ctx, p) or drains.cover(ctx, p.id, p.region, p.version))
        and (p.used or not has_config or configs.reach(ctx, deployment, p))
      then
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
local function obstacle(ctx, deployment, asked, offer)
  local region = offer.machine and offer.asked == asked and offer.region or asked
  if drains.cover(ctx, "", region, deployment.version) then
    return "a drain of the fleet covers " .. (region ~= "" and "region " .. region or "every region")
  elseif launch.is_at_limit(ctx, deployment) then
    return "the fleet has reached its max_processes of " .. deployment.max_processes
  end
  return launch.backs_off(ctx, deployment, region, FAILURES_BEFORE_BACKOFF) or launch.full(offer, asked)
end

local function no_capacity(ctx, deployment, region, offer, cause)
  local full = region and launch.full(offer, region)
  -- An app's players name regions, and must not fill its list of processes.
  if full and not ctx.meta.app then
    launch.record_full(ctx, offer, deployment, region, full)
  end
  local is_known = offer.has_machines and offer.has_machines[region] or deployment.warm and deployment.warm[region]
  process_counts.no_capacity(ctx, region or "", is_known)
  return { "no_capacity", cause }
end

-- Returns a new process, which is not saved yet, whether or not another has space; or nil and a reply.
function assigning.new_process(ctx, deployment, region, offer)
  local cause = obstacle(ctx, deployment, region, offer)
  if cause then
    return nil, no_capacity(ctx, deployment, region, offer, cause)
  end
  return launch.start(ctx, offer, deployment, region)
end

-- Returns a process in the first region that has space, where "" is any; or nil and a reply.
local function find(ctx, deployment, regions, offer, has_config, avoid)
  local causes, said = {}, {}
  for _, region in ipairs(regions) do
    local p = with_space(ctx, deployment, region, has_config)
    if p then
      return p
    end
    local cause = obstacle(ctx, deployment, region, offer)
    if not cause then
      return launch.start(ctx, offer, deployment, region, avoid)
    end
    -- Several regions may share a cause, or its hint.
    for clause in string.gmatch(cause, " ?([^;]+)") do
      causes[#causes + 1] = not said[clause] and clause or nil
      said[clause] = true
    end
  end
  local cause = causes[1] and table.concat(causes, "; ") or "no region is within max_latency_ms"
  return nil, no_capacity(ctx, deployment, regions[1], offer, cause)
end

local function announce(ctx, p, room)
  if p.status == "starting" and not p.first and p.rooms == 1 and orders.waits(ctx, p, orders.START) then
    p.first = room.name
    processes.save(ctx, p)
  end
  orders.add(ctx, p, orders.OPEN, room.name, room.session)
end

-- Gives a plan the deployment's teams and capacity, where it has none. Returns why it cannot have them, or nothing.
local function complete_seats(plan, deployment)
  plan.teams = plan.teams or deployment.teams
  local sum = plan.teams and teams.capacity(plan.teams)
  if sum and plan.capacity and plan.capacity ~= sum then
    local has = "the playing teams of version " .. deployment.version .. " have " .. sum .. " seats"
    return { "invalid_request", "capacity: is " .. plan.capacity .. ", and " .. has .. "; leave it out, or send teams" }
  elseif sum and deployment.policy.counts then
    return {
      "invalid_request",
      "teams: version " .. deployment.version .. " has a query, which cannot tell who is on which team",
    }
  end
  plan.capacity = sum or plan.capacity or deployment.capacity
  local most = (plan.teams or plan.party_teams) and teams.most(plan.teams, "capacity", plan.party_teams)
    or plan.capacity
  if (plan.seats or 0) > most then
    local place = plan.party_teams and "on team " .. table.concat(plan.party_teams, " or ") or "for it"
    return {
      "no_room",
      "a party of " .. plan.seats .. " does not fit a new room, which has " .. most .. " seats " .. place,
    }
  end
  return nil
end

-- Makes a hosted room from a plan (hosting/lib/hosted.lua), whose name no live or suspended room has. Returns
-- the room; or nil and a reply.
function assigning.create(ctx, plan, regions, offer)
  local deployment, refusal = deployments.choose(ctx, plan.version)
  refusal = refusal
    or configs.refusal(deployment, plan.kinds)
    or deadlines.refusal_of_new_room(ctx)
    or complete_seats(plan, deployment)
  if refusal then
    return nil, refusal
  end
  plan.session = offer.session
  local p, reply = find(ctx, deployment, regions, offer, plan.config ~= nil)
  if not p then
    return nil, reply
  end
  local room = hosted.create(ctx, plan, p)
  announce(ctx, p, room)
  return room
end

local function process_for(ctx, room, offer)
  local deployment, refusal = deployments.next_for(ctx, room)
  refusal = refusal or saves.refusal(ctx, room, deployment)
  if refusal then
    return nil, refusal
  end
  return find(ctx, deployment, { room.region }, offer, dormant.config(ctx, room.name) ~= "", room.state.hosted.avoid)
end

-- Has a live room with no process wait for one.
function assigning.queue(ctx, room)
  hosting.file(ctx, "unplaced " .. room.name .. " " .. (room.state.hosted.left or ""), true)
  signals.fleet(ctx)
end

-- Wakes a suspended room. It waits with no process while the one that it left may still have it.
-- Returns the room; or nil and a reply.
function assigning.wake(ctx, room, offer)
  local p, reply
  if processes.holds_back(ctx, room.state.hosted.left, room.name) == 0 then
    p, reply = process_for(ctx, room, offer)
    if not p then
      return nil, reply
    end
  end
  hosted.rouse(ctx, room)
  room.state.hosted.woken = true
  -- Reservations come in batches, which name no actor.
  if ctx.actor then
    audit.add(ctx, "room.wake", room.name)
  else
    audit.add_own(ctx, "room.wake", room.name, "for a reservation")
  end
  if p then
    hosted.assign(ctx, room, p, offer.session)
    announce(ctx, p, room)
  else
    rooms.update(ctx, room)
    assigning.queue(ctx, room)
  end
  return room
end

-- Takes a room that never became active out of a process that failed it, to be placed again.
function assigning.again(ctx, room, p, cause)
  local state = room.state.hosted
  state.tries, state.avoid, state.error = (state.tries or 0) + 1, not p.started and p.machine or nil, cause
  if state.tries >= MOST_TRIES then
    process_counts.no_capacity(ctx, p.region, true)
    rooms.remove(ctx, room, "no_capacity")
    return
  end
  sessions.finish(ctx, room.name, room.session, "replaced")
  processes.detach(ctx, p, room)
  state.sdk, state.reported, state.machine_drain, state.waiting = nil, nil, nil, nil
  rooms.move(ctx, room, function()
    details.set_place(room, "", "", room.region)
  end)
  assigning.queue(ctx, room)
end

local function place(ctx, room, offer)
  local p, reply = process_for(ctx, room, offer)
  if p then
    hosted.assign(ctx, room, p, offer.session)
    announce(ctx, p, room)
  elseif reply[1] == "need" then
    return reply
  else
    local state = room.state.hosted
    state.error = state.tries and state.error and state.error .. "; " .. reply[2] or reply[2]
    rooms.remove(ctx, room, "no_capacity", nil, ctx.now)
  end
  return nil
end

-- Places up to limit rooms that wait for a process. Returns the ms until more can be, or nil and a reply.
function assigning.place_waiting(ctx, offer, limit)
  local wait = math.huge
  for _, entry in ipairs(hosting.range(ctx, "unplaced ", MOST_WAITING)) do
    local name, left = string.match(entry, "^(%S+) (%S*)$")
    local held_back = processes.holds_back(ctx, left, name)
    if held_back > 0 or limit == 0 then
      wait = math.min(wait, held_back)
    else
      limit = limit - 1
      local room = deadlines.open(ctx, name)
      local waits = room and room.instance == "" and (room.state.hosted.left or "") == left
      local need = waits and place(ctx, room, offer)
      if need then
        return nil, need
      end
      hosting.file(ctx, "unplaced " .. entry, false)
    end
  end
  return wait
end

-- Returns the room of a name for one who wants to get in: live, or else suspended and to be woken.
function assigning.open(ctx, name)
  local room = deadlines.open(ctx, name)
  if room then
    return room
  end
  return dormant.open(ctx, name)
end

-- Returns the refusal for a new room whose name a live or suspended one has.
function assigning.refusal_of_name(ctx, name)
  local taken, status = assigning.open(ctx, name)
  if taken and status ~= "destroyed" then
    return { "room_exists", "the fleet has a " .. (status or "live") .. " room " .. name .. " already" }
  end
  return nil
end

return assigning
