-- The sessions of people who have signed in. One is described as a key is (internal/server/auth/manage.go).
local global = require("lib.global_keys")

local sessions = {}

function sessions.forget(ctx, id)
  ctx.hashes[global.sessions][id], ctx.hashes[global.key_uses][id] = false, false
  ctx.sorted[global.sessions_until][id] = false
end

return sessions
