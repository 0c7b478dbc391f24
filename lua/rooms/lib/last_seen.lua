-- The time and seq of a last beat: 13 digits of time, then seq. Go writes seq as its length in two
-- digits and then its digits, so that two of them compare as strings, and as "" when none was sent.
local last_seen = { TIME_SIZE = 13 }

local TIME_SIZE = last_seen.TIME_SIZE
local find, sub = string.find, string.sub

function last_seen.time(stored)
  return tonumber(sub(stored, 1, TIME_SIZE))
end

-- Returns a string that sorts at or before the last-seen value of every room that beat within the window.
function last_seen.fresh_from(now, window)
  return tostring(now - window + 1)
end

-- Returns where the list of a group starts (rooms/lib/beat_group.lua), if a beat with this seq may move its clock.
function last_seen.list_at(group, seq, fresh_from)
  local at = group and group >= fresh_from and find(group, "\30", TIME_SIZE, true)
  return at and (seq == "" or seq >= sub(group, TIME_SIZE + 1, at - 1)) and at
end

function last_seen.seq(stored)
  return sub(stored, TIME_SIZE + 1)
end

-- Returns the digits of a seq.
function last_seen.number(seq)
  return sub(seq, 3)
end

-- Reports whether a beat with this seq was sent before the stored one.
function last_seen.is_older(seq, stored)
  return seq ~= "" and seq < sub(stored, TIME_SIZE + 1)
end

return last_seen
