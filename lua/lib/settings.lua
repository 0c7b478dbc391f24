-- A fleet's settings, which lie in its own hash, and their defaults.
local settings = {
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
}

function settings.read(fields)
  local values = {}
  for name, default in pairs(settings.DEFAULTS) do
    values[name] = fields[name] and tonumber(fields[name]) or default
  end
  return values
end

return settings
