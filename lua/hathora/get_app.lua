-- Reads a fleet's app.
--
-- KEYS   the fleet's keys (lib/keys.lua)
-- Reply  "ok" and the app (hathora/lib/apps.lua); or not_found
-- Twice  it writes nothing
local apps = require("hathora.lib.apps")

return apps.describe()
