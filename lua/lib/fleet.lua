-- The fleet's settings and other facts, read once for each script.
local format = require("lib.format")
local keys = require("lib.keys")

local fleet = {
  DEFAULTS = {
    beat_interval_ms = 5000,
    stale_after_ms = 15000,
    remove_after_ms = 30000,
    hold_ms = 15000,
    admit_ms = 30000,
    reconnect_ms = 0,
    room_lifetime_ms = 0,
    drain_ms = 60000,
    empty_timeout_ms = 0,
    suspended_ttl_ms = 604800000,
    max_rooms = 0,
  },
  meta = {},
  settings = {},
}

local stored = redis.call("HGETALL", keys.meta)
for i = 1, #stored, 2 do
  fleet.meta[stored[i]] = stored[i + 1]
end
format.check(fleet.meta.format)
fleet.exists = fleet.meta.format ~= nil

-- Returns a field of the fleet's hash as a number, 0 when it is not set.
function fleet.number(field)
  return tonumber(fleet.meta[field] or "0")
end

for name, default in pairs(fleet.DEFAULTS) do
  fleet.settings[name] = fleet.meta[name] and tonumber(fleet.meta[name]) or default
end

return fleet
