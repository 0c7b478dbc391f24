-- A fleet as Go reads it: "ok", then names and values in turn. A drain's name is "drain " and its filter.
local args = require("lib.args")
local drains = require("rooms.lib.drains")
local fleet = require("lib.fleet")
local keys = require("lib.keys")
local meta = require("lib.meta")
local webhook = require("admin.lib.webhook")

return function()
  local reply = { "ok" }
  local function add(name, value)
    table.insert(reply, name)
    table.insert(reply, value)
  end
  add("now", args.now)
  add("stale_rooms", redis.call("ZCARD", keys.stale))
  for _, name in ipairs({ "rooms", "players", "held", "suspended", "processes", "current" }) do
    add(name, meta.total(name))
  end
  for name, value in pairs(fleet.settings) do
    add(name, value)
  end
  for filter, deadline in pairs(drains.all()) do
    if not drains.has_lapsed(deadline) then
      add("drain " .. filter, deadline)
    end
  end
  webhook.describe(reply)
  return reply
end
