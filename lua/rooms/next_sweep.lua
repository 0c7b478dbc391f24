-- Tells a front end that stands by when a fleet's next pass is due (sweep.lua), at a small part of a pass's cost.
--
-- Reply  the ms until then, 0 when it is due; and 1 when the fleet has a webhook, else 0
-- Twice  it writes nothing
local clock = require("lib.clock")
local keys = require("lib.keys")

local sweep_at, webhook = unpack(redis.call("HMGET", keys.meta, "sweep_at", "webhook"))
return { math.max(0, (sweep_at or 0) - clock.now()), webhook and 1 or 0 }
