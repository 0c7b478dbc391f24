-- What is stored of a room's last beat: 13 digits of time, 11 characters of digest, then seq.
--
-- Go sends digest and seq together as the beat's mark. It writes seq as its length in two digits
-- and then its digits, so that two of them compare as strings, and as "" when none was sent.
local stamp = { TIME_SIZE = 13, DIGEST_SIZE = 11 }

local sub = string.sub
local NO_DIGEST = string.rep(".", stamp.DIGEST_SIZE)
local SEQ_FROM = stamp.TIME_SIZE + stamp.DIGEST_SIZE + 1

function stamp.time(stored)
  return tonumber(sub(stored, 1, stamp.TIME_SIZE))
end

-- Reports whether a beat with this mark was sent before the stored one.
function stamp.is_older(mark, stored)
  return #mark > stamp.DIGEST_SIZE and sub(mark, stamp.DIGEST_SIZE + 1) < sub(stored, SEQ_FROM)
end

-- Returns the stamp with a digest that matches no report, which turns the short cut off.
function stamp.without_digest(stored)
  return sub(stored, 1, stamp.TIME_SIZE) .. NO_DIGEST .. sub(stored, SEQ_FROM)
end

return stamp
