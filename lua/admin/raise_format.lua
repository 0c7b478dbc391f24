-- Has an earlier usher refuse the whole store at its start, and not only the fleets that are upgraded.
--
-- Reply    nothing
-- Twice    the second run finds it raised
local format = require("lib.format")
local global = require("lib.global_keys")
local operation = require("lib.operation")

return operation.write_global(function(ctx)
  if redis.call("GET", global.format) ~= tostring(format.VERSION) then
    format.write_global(ctx)
  end
end)
