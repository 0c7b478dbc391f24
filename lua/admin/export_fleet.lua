-- Reads the part of a fleet that is small enough for one script.
--
-- KEYS   the fleet's keys (lib/keys.lua)
-- Reply  "ok", then entries (internal/server/backup/kinds.go), of which there are none if there is no such fleet
-- Twice  it writes nothing
local deployments = require("hosting.lib.deployments")
local drains = require("rooms.lib.drains")
local fleet = require("lib.fleet")
local hosting = require("hosting.lib.hosting")
local meta = require("lib.meta")

-- Every field of the fleet's own hash is exported, but for those that an import works out anew, and
-- those that only speak of this store.
local LEFT_OUT = " format upgrade rooms players held suspended processes drains hosting event_bytes"
  .. " alive_until resumed_at review import import_until "

local reply = { "ok" }
if not fleet.exists then
  return reply
end

local function add(...)
  reply[#reply + 1] = { ... }
end

add("layout", tostring(meta.layout()))
local names = {}
for name in pairs(fleet.meta) do
  if not string.find(LEFT_OUT, " " .. name .. " ", 1, true) then
    names[#names + 1] = name
  end
end
table.sort(names)
for _, name in ipairs(names) do
  add("setting", name, fleet.meta[name])
end
for filter, deadline in pairs(drains.all()) do
  add("drain", filter, deadline)
end
for _, deployment in ipairs(deployments.all()) do
  add("deployment", hosting.text("v " .. deployment.version), deployments.spec(deployment.version))
end
return reply
