-- Tells every front end that something may have changed (internal/store/signals.go). A signal only
-- shortens a wait: it may be lost, or Redis may not let this user publish.
local keys = require("lib.keys")
local writes = require("lib.writes")

local signals = {}

local function send(ctx, topic)
  local waiting = ctx.signals or {}
  ctx.signals = waiting
  if not waiting[topic] then
    waiting[topic] = true
    writes.later(ctx, function()
      waiting[topic] = nil
      redis.pcall("PUBLISH", "usher:signals", topic)
    end)
  end
end

local function fleet_name()
  return string.match(keys.meta, "{(.*)}")
end

-- The fleet has work for reconcile.lua.
function signals.fleet(ctx)
  send(ctx, "fleet " .. fleet_name())
end

-- A room has become active, or has left its process.
function signals.room(ctx, name)
  send(ctx, "room " .. fleet_name() .. "/" .. name)
end

-- An instance has a new command.
function signals.commands(ctx, instance)
  send(ctx, "commands " .. fleet_name() .. "/" .. instance)
end

-- A machine has orders.
function signals.machine(ctx, id)
  send(ctx, "machine " .. id)
end

-- An agent has answered an order for logs.
function signals.logs(ctx, id)
  send(ctx, "logs " .. id)
end

return signals
