-- The time in ms. ARGV[1] is that, or "" for Redis's clock; only tests set it.
local clock = {}

function clock.now()
  if ARGV[1] ~= "" then
    return tonumber(ARGV[1])
  end
  local time = redis.call("TIME")
  local micros = tonumber(time[2])
  return time[1] * 1000 + (micros - micros % 1000) / 1000
end

return clock
