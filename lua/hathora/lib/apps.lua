-- An app is a fleet that players reach without a key, through Hathora's API. The fleet's own hash has
-- the time at which it became one, and hosting's records have the rest, as text that only Go reads.
local fleet = require("lib.fleet")
local hosting = require("hosting.lib.hosting")

local apps = { NOT_FOUND = { "not_found", "appId: there is no such app" } }

local FIELDS = { "by", "secret", "name", "auth", "service" }

-- Sets the fields that are not "", in the order of FIELDS.
function apps.set(...)
  for i, value in ipairs({ ... }) do
    if value ~= "" then
      hosting.put_text("app " .. FIELDS[i], value)
    end
  end
end

-- Returns "ok", the time and the fields; or a refusal.
function apps.describe()
  if not fleet.meta.app then
    return apps.NOT_FOUND
  end
  local reply = { "ok", fleet.number("app") }
  for i, field in ipairs(FIELDS) do
    reply[i + 2] = hosting.text("app " .. field) or ""
  end
  return reply
end

return apps
