-- What an external room that was removed for its silence gets back if its server beats it again: its
-- removed players, its own drain, its admitted seats, and its players' teams and data. No beat can rebuild those.
local expiring = require("lib.expiring")
local holds = require("seats.lib.holds")
local removals = require("seats.lib.removals")
local roster = require("rooms.lib.roster")
local timers = require("rooms.lib.timers")

local silent_rooms = {}

-- Without a session, a room that comes back much later is likely another match.
local WITH_SESSION_MS, WITHOUT_MS = 86400000, 600000

local function id(name)
  return "silent " .. name
end

-- Keeps what a room has that went silent, now or at an earlier time.
function silent_rooms.keep(ctx, room, at)
  local state, admitted = room.state or {}, nil
  for player, hold in pairs(holds.all(room)) do
    if hold.seat == "admitted" then
      admitted = admitted or {}
      admitted[player] = hold
    end
  end
  local removed = removals.all(ctx, room)
  if admitted or next(removed) or state.operator or state.members or state.data then
    local saved = {
      session = room.session,
      instance = room.instance,
      removed = next(removed) and removed or nil,
      operator = state.operator,
      admitted = admitted,
      members = state.members,
      data = state.data,
    }
    local duration = room.session ~= "" and WITH_SESSION_MS or WITHOUT_MS
    expiring.put(ctx, id(room.name), cjson.encode(saved), (at or ctx.now) + duration - ctx.now)
  end
end

-- Returns what was kept for a match, and forgets it.
function silent_rooms.take(ctx, name, session, instance)
  local stored = expiring.get(ctx, id(name))
  local saved = stored and cjson.decode(stored)
  if not saved or saved.session ~= session or session == "" and saved.instance ~= instance then
    return nil
  end
  expiring.forget(ctx, id(name))
  return saved
end

-- Gives a room that was just made what was kept for its match.
function silent_rooms.restore(ctx, room)
  local saved = silent_rooms.take(ctx, room.name, room.session, room.instance)
  if not saved then
    return
  end
  for player in pairs(saved.removed or {}) do
    -- Its server may never have heard of the removal.
    saved.removed[player] = tostring(ctx.now + ctx.settings.stale_after_ms)
  end
  timers.set_state(room, "removed", saved.removed)
  timers.set_state(room, "operator", saved.operator)
  timers.set_state(room, "members", saved.members)
  timers.set_state(room, "data", saved.data)
  for player, hold in pairs(saved.admitted or {}) do
    holds.set(ctx, room, player, nil, hold)
  end
  roster.remember(ctx, room)
end

return silent_rooms
