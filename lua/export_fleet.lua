-- Reads the part of a fleet that is small enough for one script.
--
-- KEYS   the fleet's keys (lib/keys.lua)
-- ARGV   the fields of its ledger that hold plain text
-- Reply  "ok", and unless there is no such fleet: its own hash, and entries (internal/backup/kinds.go)
-- Twice  it writes nothing
local args = require("lib.args")
local deployments = require("lib.deployments")
local drains = require("lib.drains")
local fleet = require("lib.fleet")
local hosting = require("lib.hosting")
local keys = require("lib.keys")

if not fleet.exists then
  return { "ok" }
end

local entries = {}
for filter, deadline in pairs(drains.all()) do
  entries[#entries + 1] = { "drain", filter, deadline }
end
for _, field in ipairs(args.rest()) do
  local value = hosting.text(field)
  entries[#entries + 1] = value and { "text", field, value } or nil
end
for _, deployment in ipairs(deployments.all()) do
  entries[#entries + 1] =
    { "deployment", hosting.text("v " .. deployment.version), deployments.spec(deployment.version) }
end
return { "ok", redis.call("HGETALL", keys.meta), entries }
