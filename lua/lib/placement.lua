-- Counts a room's seats and says whether players can be placed in it.
local placement = {}

-- Turning a number into a string is slow in Lua, and a batch needs the same few again and again.
local digits = setmetatable({}, {
  __index = function(known, number)
    known[number] = tostring(number)
    return known[number]
  end,
})

-- Brings placement, players, held, free and mismatch up to date with the rest of the room.
function placement.judge(room)
  local connected = room.connected ~= "" and tonumber(room.connected) or 0
  local count = room.count ~= "" and tonumber(room.count) or connected
  local players = count > connected and count or connected
  local free = tonumber(room.capacity) - players
  room.players, room.free = digits[players], digits[free > 0 and free or 0]
  room.mismatch = room.connected ~= "" and count ~= connected and "1" or ""

  local phase = room.phase
  if phase == "closing" then
    room.placement = "session_closing"
  elseif phase == "self_closed" then
    room.placement = "self_closed"
  elseif phase == "draining" then
    room.placement = "draining"
  else
    room.placement = free > 0 and "open" or "full"
  end
end

-- Reports whether a search may find the room.
function placement.is_offered(room)
  return room.placement == "open" and room.stale == "" and room.private == ""
end

return placement
