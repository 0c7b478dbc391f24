-- The two arguments that every script gets, and a reader for those after them.
--
-- ARGV[1]  the time in ms, or "" for Redis's clock. Only tests set it
-- ARGV[2]  "listed" when the caller has just listed the fleet, which may then be made
local args = { listed = ARGV[2] == "listed", FIRST = 3 }

if ARGV[1] ~= "" then
  args.now = tonumber(ARGV[1])
else
  local time = redis.call("TIME")
  args.now = tonumber(time[1]) * 1000 + math.floor(tonumber(time[2]) / 1000)
end

local position = args.FIRST

-- Returns the next count arguments.
function args.take(count)
  position = position + count
  return unpack(ARGV, position - count, position - 1)
end

function args.more()
  return position <= #ARGV
end

-- Returns the arguments not yet taken, as a list.
function args.rest()
  local list = {}
  for i = position, #ARGV do
    list[i - position + 1] = ARGV[i]
  end
  position = #ARGV + 1
  return list
end

return args
