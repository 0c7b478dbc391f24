-- Makes a new fleet as an app, or changes one.
--
-- Request  name, auth and service, each or ""; and for a new app its secret
-- Reply    the app (hathora/lib/apps.lua); or not_found or invalid_request
-- Twice    the second run answers as the first
local apps = require("hathora.lib.apps")
local audit = require("lib.audit")
local meta = require("lib.meta")
local operation = require("lib.operation")

return operation.once(function(ctx, request)
  local is_new = request.secret ~= nil
  if is_new and ctx.exists then
    -- Its rooms would be opened to callers with no key.
    return { "invalid_request", "appId: the environment has a fleet of this name already" }
  elseif not is_new and not ctx.meta.app then
    return apps.NOT_FOUND
  elseif is_new then
    meta.set(ctx, "app", ctx.now)
    request.by = ctx.actor
  end
  apps.set(ctx, request)
  audit.add(ctx, is_new and "app.create" or "app.update", "", "detail", request.name)
  return apps.describe(ctx)
end)
