-- Reads a page of a fleet's processes: those that have not stopped, then the others, each newest first.
--
-- Request  kind: "0 " for only the first, "1 " for only the second, or ""; cursor; size
-- Reply    cursor, and processes: for each its own cursor and its record (hosting/lib/processes.lua)
-- Twice    it writes nothing
local hosting = require("hosting.lib.hosting")
local lifecycle = require("hosting.lib.lifecycle")
local operation = require("lib.operation")

return operation.read(function(ctx, request)
  local entries, list = hosting.range(ctx, "list " .. request.kind, request.size, request.cursor), {}
  for _, entry in ipairs(entries) do
    local p = lifecycle.open(ctx, string.match(entry, "%S+$"))
    list[#list + 1] = p and { cursor = entry, record = cjson.encode(p) }
  end
  return { cursor = entries[request.size] or "", processes = list }
end)
