-- Reads a fleet's counts and settings.
--
-- Reply    the fleet (admin/lib/fleet_view.lua); or not_found
-- Twice    it writes nothing
local fleet_view = require("admin.lib.fleet_view")
local operation = require("lib.operation")

return operation.read(function(ctx)
  if not ctx.exists then
    return { "not_found", "there is no such fleet: a fleet comes to exist with its first beat, setting or deployment" }
  end
  return fleet_view.describe(ctx)
end)
