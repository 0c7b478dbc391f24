-- Reads the entries of a backup from the remaining arguments: each is its kind, how many values it
-- has, and those. internal/server/backup/kinds.go says what they are.
local args = require("lib.args")

-- Calls take[kind](values...) for each, until one returns a reply, which is then returned.
return function(take)
  while args.more() do
    local kind, count = args.take(2)
    local reply = take[kind](args.take(tonumber(count)))
    if reply then
      return reply
    end
  end
  return nil
end
