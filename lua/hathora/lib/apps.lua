-- An app is a fleet that players reach without a key, through Hathora's API. The fleet's own hash has
-- the time at which it became one, and hosting's records have the rest, as text that only Go reads.
local hosting = require("hosting.lib.hosting")
local meta = require("lib.meta")

local apps = { NOT_FOUND = { "not_found", "appId: there is no such app" } }

local FIELDS = { "by", "secret", "name", "auth", "service" }

-- Sets those of an app's fields that are given and not "".
function apps.set(ctx, app)
  for _, field in ipairs(FIELDS) do
    if (app[field] or "") ~= "" then
      hosting.put_text(ctx, "app " .. field, app[field])
    end
  end
end

-- Returns the app with the time at which it was created, or a refusal.
function apps.describe(ctx)
  if not ctx.meta.app then
    return apps.NOT_FOUND
  end
  local app = { created = meta.number(ctx, "app") }
  for _, field in ipairs(FIELDS) do
    app[field] = hosting.text(ctx, "app " .. field) or ""
  end
  return app
end

return apps
