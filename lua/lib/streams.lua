-- The ids of streams.
local streams = {}

-- Returns the id of a stream's newest entry, or one that is before all.
function streams.last(key)
  local newest = redis.call("XREVRANGE", key, "+", "-", "COUNT", 1)[1]
  return newest and newest[1] or "0-0"
end

function streams.is_after(id, other)
  local ms, seq = string.match(id, "^(%d+)%-(%d+)$")
  local other_ms, other_seq = string.match(other, "^(%d+)%-(%d+)$")
  if ms ~= other_ms then
    return tonumber(ms) > tonumber(other_ms)
  end
  return tonumber(seq) > tonumber(other_seq)
end

return streams
