-- Why and when a room drains and closes.
--
-- state.operator is the deadline, or "", of a drain of this room. state.drain is the one that counts
-- of all its drains. state.closing is why usher closes the room, and is never taken back.
local drains = require("rooms.lib.drains")
local meta = require("lib.meta")

local timers = {}

function timers.set_state(room, name, value)
  if value or room.state then
    room.state = room.state or {}
    room.state[name] = value
  end
end

-- Brings state.drain and state.closing up to a time, and returns when they change next, if ever.
function timers.apply(ctx, room, now)
  local state, settings = room.state, ctx.settings
  if not state and not ctx.meta.drains and settings.room_lifetime_ms == 0 and settings.empty_timeout_ms == 0 then
    return nil
  elseif state and state.closing then
    return nil
  end

  local hosted = state and state.hosted
  -- Of several drains, the one that closes the room first counts.
  local cause, closes, due
  local function drain(deadline, why)
    deadline = deadline ~= "" and tonumber(deadline) or nil
    if not cause or deadline and (not closes or deadline < closes) then
      cause, closes = why or "operator", deadline
    end
  end
  if state and state.operator then
    drain(state.operator)
  end
  if hosted and hosted.machine_drain then
    drain(hosted.machine_drain)
  end
  if ctx.meta.drains then
    drains.each(ctx, room, drain)
  end
  if settings.room_lifetime_ms > 0 then
    -- A room that is past a lifetime when it is set still gets its whole countdown.
    local born = tonumber(room.created) + (hosted and hosted.paused or 0)
    local begins = math.max(born + settings.room_lifetime_ms, meta.number(ctx, "lifetime_set_at"))
    if begins <= now then
      drain(begins + settings.drain_ms, "lifetime")
    else
      due = begins
    end
  end

  local ends, reason = closes, cause == "lifetime" and cause or "drained"
  -- Where only an agent can see players, hosting/lib/process_reports.lua says when a room is empty.
  if settings.empty_timeout_ms > 0 and room.empty_at ~= "" and (not hosted or hosted.ready and hosted.sdk) then
    local idle = tonumber(room.empty_at) + settings.empty_timeout_ms
    if not ends or idle < ends then
      ends, reason = idle, "empty"
    end
  end
  if ends and ends <= now then
    timers.close(room, reason)
    return nil
  end
  timers.set_state(room, "drain", cause and { cause = cause, at = closes and tostring(closes) })
  return ends and due and math.min(ends, due) or ends or due
end

-- Has usher close a room, unless it does already.
function timers.close(room, reason)
  if not (room.state and room.state.closing) then
    timers.set_state(room, "closing", reason)
    room.state.drain, room.state.operator, room.state.told = nil, nil, nil
  end
end

-- Reports whether usher closes a room that has no server to confirm it, and which so goes at once.
function timers.closes_unseen(room)
  local state = room.state
  return state and state.closing and state.hosted and not state.hosted.reported
end

return timers
