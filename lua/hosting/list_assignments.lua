-- Reads a page of the assignments (hosting/lib/assignments.lua) in a process.
-- The last page also has those that have ended.
--
-- Request  process, cursor, size
-- Reply    cursor, and the past and the present assignments; or not_found
-- Twice    it writes nothing
local assignments = require("hosting.lib.assignments")
local deadlines = require("rooms.lib.deadlines")
local hosting = require("hosting.lib.hosting")
local lifecycle = require("hosting.lib.lifecycle")
local operation = require("lib.operation")
local rooms = require("rooms.lib.rooms")

return operation.read(function(ctx, request)
  local p = lifecycle.open(ctx, request.process)
  if not p then
    return lifecycle.NOT_FOUND
  end
  local names, present = hosting.range(ctx, "room " .. p.id .. " ", request.size, request.cursor), {}
  rooms.preload(ctx, names)
  for _, name in ipairs(names) do
    local list = deadlines.open(ctx, name) and assignments.of_room(ctx, name) or {}
    present[#present + 1] = list[#list]
  end
  local cursor = names[request.size]
  return { cursor = cursor or "", past = cursor and {} or assignments.past(ctx, p), present = present }
end)
