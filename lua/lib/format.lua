-- The version of the layout in Redis. Version 2 reads the records that 1 wrote, and upgrade_fleet.lua
-- builds its indexes.
local global = require("lib.global_keys")
local memory = require("lib.memory")

local format = { VERSION = 2, DIGITS = "2" }

-- Stops the script when a later usher wrote the data. Go knows the error by its first word.
function format.check(stored)
  if stored and tonumber(stored) > format.VERSION then
    error("USHER_FORMAT " .. stored .. " " .. format.VERSION .. " ")
  end
end

-- Comes with the first global write, and has an earlier usher refuse the whole store at its start.
function format.write_global(ctx)
  memory.unlock(ctx)
  redis.call("SET", global.format, format.VERSION)
end

return format
