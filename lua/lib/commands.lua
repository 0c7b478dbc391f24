-- What a room's server must be told. Commands follow from the room's state and are not queued, so
-- each repeats until a beat shows it done or moot.
local commands = {}

-- Returns a list of commands, each a list of its name and arguments, or nothing.
function commands.pending(room)
  if room.mismatch ~= "" then
    return { { "send_roster" } }
  end
  return nil
end

return commands
