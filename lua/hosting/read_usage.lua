-- Reads what a process has used.
--
-- Request  process
-- Reply    samples (hosting/lib/usage.lua); or not_found
-- Twice    it writes nothing
local lifecycle = require("hosting.lib.lifecycle")
local operation = require("lib.operation")
local usage = require("hosting.lib.usage")

return operation.read(function(ctx, request)
  local p = lifecycle.open(ctx, request.process)
  return p and { samples = usage.samples(ctx, p) } or lifecycle.NOT_FOUND
end)
