-- A fleet as Go reads it (internal/rooms/fleets.go).
local drains = require("rooms.lib.drains")
local keys = require("lib.keys")
local meta = require("lib.meta")
local settings = require("lib.settings")
local webhook = require("admin.lib.webhook")

local fleet_view = {}

function fleet_view.describe(ctx)
  local view = {
    now = ctx.now,
    stale_rooms = redis.call("ZCARD", keys.stale),
    settings = settings.whole(ctx.settings),
    public_list = ctx.meta.public_list,
    drains = {},
  }
  for _, name in ipairs({ "rooms", "players", "held", "suspended", "processes", "current" }) do
    view[name] = meta.total(ctx, name)
  end
  for filter, deadline in pairs(drains.all(ctx)) do
    view.drains[filter] = not drains.has_lapsed(ctx, deadline) and deadline or nil
  end
  -- The secret is not among these.
  local hook = webhook.load(ctx)
  view.webhook = hook and { url = hook.url, taken = tonumber(hook.taken or "0"), failure = webhook.failure(hook) }
  return view
end

return fleet_view
