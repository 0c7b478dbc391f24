-- A timer that is due may have a command for a room on a roll, which takes it off. So the scripts
-- that take beats call this before they read a roll.
local args = require("lib.args")
local keys = require("lib.keys")

return function()
  if redis.call("ZRANGEBYSCORE", keys.due, "-inf", args.now, "LIMIT", 0, 1)[1] then
    require("rooms.lib.deadlines").catch_up(20)
    require("rooms.lib.rooms").unload()
  end
end
