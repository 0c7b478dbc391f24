-- A timer that is due may have a command for a room in a group, which takes it out. So the scripts
-- that take beats call this before they read a group.
local keys = require("lib.keys")

local due = {}

function due.apply(ctx)
  if redis.call("ZRANGEBYSCORE", keys.due, "-inf", ctx.now, "LIMIT", 0, 1)[1] then
    require("rooms.lib.deadlines").catch_up(ctx, 20)
    require("rooms.lib.rooms").unload(ctx)
  end
end

return due
