-- A room's last beat, as the beats hash holds it.
--
-- The field is the digest of the last report, so an unchanged report finds its stamp by the digest
-- alone. The value is 13 digits of time, then seq. Go writes seq as its length in two digits and
-- then its digits, so that two of them compare as strings, and as "" when none was sent.
local stamp = { DIGEST_SIZE = 12, NO_DIGEST = "............" }

local TIME_SIZE = 13
local sub = string.sub

-- Returns a room's field. With NO_DIGEST it is one that no report finds: the short cut is off.
function stamp.field(name, digest)
  return digest == stamp.NO_DIGEST and "." .. name or digest
end

function stamp.time(stored)
  return tonumber(sub(stored, 1, TIME_SIZE))
end

-- Returns a string that sorts at or before the stamp of every room that beat within the window.
function stamp.fresh_from(now, window)
  return tostring(now - window + 1)
end

-- Reports whether a beat with this seq was sent before the stored one.
function stamp.is_older(seq, stored)
  return seq ~= "" and seq < sub(stored, TIME_SIZE + 1)
end

return stamp
