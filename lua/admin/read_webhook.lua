-- Reads where a fleet's events go.
--
-- Reply    url and secret; or not_found
-- Twice    it writes nothing
local operation = require("lib.operation")
local webhook = require("admin.lib.webhook")

return operation.read(function(ctx)
  local hook = webhook.load(ctx)
  return hook and { url = hook.url, secret = hook.secret } or { "not_found", "the fleet has no webhook" }
end)
