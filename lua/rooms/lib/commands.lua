-- What a room's server must be told. Commands follow from the room's state and are not queued, so
-- each repeats until a beat shows it done or moot.
--
-- state.told is the deadline, or "never", of the drain that a server was told of before it said
-- "draining". It lasts until the server has heard that the drain is over.
local commands = {}

local function drain_command(ctx, room)
  local drain = room.state.drain
  if not drain then
    return room.state.told and room.phase == "draining" and { "undrain" } or nil
  end
  -- To a room that takes no players anyway, only a deadline is news, and no phase can confirm that.
  local is_news = room.phase == "self_closed" or room.phase == "draining" and room.state.told ~= drain.at
  if room.phase == "open" or drain.at and is_news then
    return { "drain", drain.cause, drain.at and tonumber(drain.at) - ctx.now }
  end
  return nil
end

local function add_kicks(ctx, room, statuses, list)
  for player, status in pairs(statuses or {}) do
    if status == "listed" or room.connected == "" and tonumber(status) > ctx.now then
      list[#list + 1] = { "kick", player }
    end
  end
end

-- Returns a list of commands, each a list of its name and arguments, or nothing.
function commands.pending(ctx, room)
  if not room.state and room.mismatch == "" then
    return nil
  elseif room.state and room.state.closing then
    return { { "close", room.state.closing } }
  end
  local list = {}
  add_kicks(ctx, room, room.state and room.state.removed, list)
  add_kicks(ctx, room, room.state and room.state.kicked, list)
  table.sort(list, function(a, b)
    return a[2] < b[2]
  end)
  list[#list + 1] = room.state and drain_command(ctx, room) or nil
  if room.connected ~= "" and room.count ~= "" and room.count ~= room.connected then
    list[#list + 1] = { "send_roster" }
  end
  return list[1] and list
end

-- Notes that some commands went to the server, and reports whether that changed the room.
function commands.note_sent(room, list)
  for _, command in ipairs(list) do
    if command[1] == "drain" and room.phase ~= "draining" then
      room.state.told = room.state.drain.at or "never"
      return true
    end
  end
  return false
end

-- Returns the pending commands for the reply to a beat, and notes that they went.
function commands.send(ctx, room)
  local list = commands.pending(ctx, room)
  if room.state and not room.state.drain and room.phase ~= "draining" then
    room.state.told = nil
  end
  if list then
    commands.note_sent(room, list)
  end
  return list
end

return commands
