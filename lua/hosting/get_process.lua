-- Reads one process as it is now.
--
-- Request  process
-- Reply    process, its record (hosting/lib/processes.lua); or not_found
-- Twice    it writes nothing
local lifecycle = require("hosting.lib.lifecycle")
local operation = require("lib.operation")

return operation.read(function(ctx, request)
  local p = lifecycle.open(ctx, request.process)
  return p and { process = cjson.encode(p) } or lifecycle.NOT_FOUND
end)
