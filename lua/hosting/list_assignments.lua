-- Reads a page of the assignments (hosting/lib/assignments.lua) in a process.
-- The last page also has those that have ended.
--
-- KEYS   the fleet's keys (lib/keys.lua)
-- ARGV   the process's id, cursor or "", how many
-- Reply  "ok", the next cursor or "", the past assignments and the present ones; or not_found
-- Twice  it writes nothing
local args = require("lib.args")
local deadlines = require("rooms.lib.deadlines")
local hosting = require("hosting.lib.hosting")
local lifecycle = require("hosting.lib.lifecycle")
local rooms = require("rooms.lib.rooms")
local assignments = require("hosting.lib.assignments")

local id, cursor, size = args.take(3)
local p = lifecycle.open(id)
if not p then
  return lifecycle.NOT_FOUND
end
local names, present = hosting.range("room " .. id .. " ", tonumber(size), cursor), {}
rooms.preload(names)
for _, name in ipairs(names) do
  local list = deadlines.open(name) and assignments.of_room(name) or {}
  present[#present + 1] = list[#list]
end
local next_cursor = names[tonumber(size)]
return { "ok", next_cursor or "", next_cursor and {} or assignments.past(p), present }
