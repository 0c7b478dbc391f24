-- A fleet's settings, which lie in its own hash, and their defaults.
local settings = { BEAT_INTERVAL_MS = 5000, STALE_AFTER_MS = 15000 }

settings.DEFAULTS = {
  beat_interval_ms = settings.BEAT_INTERVAL_MS,
  stale_after_ms = settings.STALE_AFTER_MS,
  remove_after_ms = 30000,
  lost_after_ms = 300000,
  hold_ms = 15000,
  admit_ms = 30000,
  reconnect_ms = 0,
  room_lifetime_ms = 0,
  drain_ms = 60000,
  empty_timeout_ms = 0,
  suspended_ttl_ms = 604800000,
  max_rooms = 0,
  player_events = 0,
}

local WITH_DEFAULTS = { __index = settings.DEFAULTS }

-- Returns the settings, of which only those that are set are the table's own.
function settings.read(fields)
  local values = {}
  for name, value in pairs(fields) do
    if settings.DEFAULTS[name] then
      values[name] = tonumber(value)
    end
  end
  return setmetatable(values, WITH_DEFAULTS)
end

-- Returns a table that has every setting as its own.
function settings.whole(values)
  local all = {}
  for name in pairs(settings.DEFAULTS) do
    all[name] = values[name]
  end
  return all
end

return settings
