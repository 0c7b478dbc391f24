-- The version of the layout in Redis.
local format = { VERSION = 1 }

-- Stops the script when a later usher wrote the data. Go knows the error by its first word.
function format.check(stored)
  if stored and tonumber(stored) > format.VERSION then
    error("USHER_FORMAT " .. stored .. " " .. format.VERSION .. " ")
  end
end

return format
