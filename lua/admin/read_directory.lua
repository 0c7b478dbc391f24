-- Reads a page of the directory, and forgets some outcomes and machines whose time is up.
--
-- Request  env, or "" for all; cursor; size
-- Reply    cursor, and fleets: each "env/fleet", in order
-- Twice    it answers the same
local expiring = require("lib.expiring")
local global = require("lib.global_keys")
local machines = require("hosting.lib.machines")
local operation = require("lib.operation")

return operation.write_global(function(ctx, request)
  expiring.expire(ctx, 200)
  machines.expire(ctx)
  local prefix = request.env ~= "" and request.env .. "/" or ""
  local from = request.cursor ~= "" and request.cursor or prefix
  local first, last = from == "" and "-" or "(" .. from, "(" .. prefix .. "~"
  local fleets = redis.call("ZRANGEBYLEX", global.fleets, first, last, "LIMIT", 0, request.size)
  return { cursor = fleets[request.size] or "", fleets = fleets }
end)
