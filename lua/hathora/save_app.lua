-- Makes a new fleet as an app, or changes one.
--
-- KEYS   the fleet's keys (lib/keys.lua)
-- ARGV   operation (lib/kept.lua), actor, the secret of a new app or "", name, logins, service config
-- Reply  "ok" and the app (hathora/lib/apps.lua); or not_found or invalid_request
-- Twice  the second run changes nothing
local apps = require("hathora.lib.apps")
local args = require("lib.args")
local audit = require("lib.audit")
local fleet = require("lib.fleet")
local kept = require("lib.fleet_kept")
local keys = require("lib.keys")
local meta = require("lib.meta")

local operation, actor, secret, name, auth, service = args.take(6)
local is_new = secret ~= ""

local reply = kept.once(operation, function()
  if is_new and fleet.exists then
    -- Its rooms would be opened to callers with no key.
    return { "invalid_request", "appId: the environment has a fleet of this name already" }
  elseif not is_new and not fleet.meta.app then
    return apps.NOT_FOUND
  elseif is_new then
    meta.set("app", args.now)
  end
  apps.set(is_new and actor or "", secret, name, auth, service)
  audit(keys.audit, actor, is_new and "app.create" or "app.update", "", "detail", name)
  return { "ok" }
end)
meta.commit()
return reply[1] == "ok" and apps.describe() or reply
