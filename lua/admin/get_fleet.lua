-- Reads a fleet's counts and settings.
--
-- KEYS   the fleet's keys (lib/keys.lua)
-- Reply  "ok", then names and values; or not_found
-- Twice  it writes nothing
local describe_fleet = require("admin.lib.describe_fleet")
local fleet = require("lib.fleet")

if not fleet.exists then
  return { "not_found", "there is no such fleet: a fleet comes to exist with its first beat, setting or deployment" }
end
return describe_fleet()
