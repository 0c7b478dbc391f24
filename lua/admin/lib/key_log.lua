-- What the audit log says of keys and sessions.
local audit = require("lib.audit")

local key_log = {}

local function named(name)
  return name ~= "" and name or "*"
end

-- internal/server/backup/revoked.go reads the id, as the second word.
function key_log.add(ctx, action, key)
  local detail = key.role .. " " .. key.id .. " for " .. named(key.env) .. "/" .. named(key.fleet)
  audit.add(ctx, action, key.name, "env", key.env, "fleet", key.fleet, "detail", detail .. (key.note or ""))
end

return key_log
