-- Reads a page of the machines, by region and id.
--
-- Request  cursor, size
-- Reply    cursor, and machines (hosting/lib/machines.lua)
-- Twice    it writes nothing
local machines = require("hosting.lib.machines")
local operation = require("lib.operation")

return operation.read_global(function(ctx, request)
  local entries, list = machines.records.range(ctx, "region ", request.size, request.cursor), {}
  for i, entry in ipairs(entries) do
    list[i] = machines.describe(ctx, machines.of_entry(ctx, entry))
  end
  return { cursor = entries[request.size] or "", machines = list }
end)
