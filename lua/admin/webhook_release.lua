-- Gives up the lease on a fleet's webhook, so that another front end need not wait for its end.
--
-- Request  sender
-- Reply    nothing
-- Twice    the second run finds that the lease is not the sender's
local operation = require("lib.operation")
local webhook = require("admin.lib.webhook")

return operation.write(function(ctx, request)
  local hook = webhook.load(ctx)
  if hook and hook.sender == request.sender then
    hook.sender, hook.leased_until = "", ""
    webhook.save(ctx, hook)
  end
end)
