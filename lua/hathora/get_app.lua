-- Reads a fleet's app.
--
-- Reply    the app (hathora/lib/apps.lua); or not_found
-- Twice    it writes nothing
local apps = require("hathora.lib.apps")
local operation = require("lib.operation")

return operation.read(apps.describe)
