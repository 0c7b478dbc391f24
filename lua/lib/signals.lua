-- Tells every front end that something may have changed (internal/store/signals.go). A signal only
-- shortens a wait: it may be lost, or Redis may not let this user publish.
local writes = require("lib.writes")

local signals = {}

local waiting = {}

local function send(topic)
  if not waiting[topic] then
    waiting[topic] = true
    writes.later(function()
      waiting[topic] = nil
      redis.pcall("PUBLISH", "usher:signals", topic)
    end)
  end
end

local function fleet_name()
  return string.match(KEYS[1], "{(.*)}")
end

-- The fleet has work for reconcile.lua.
function signals.fleet()
  send("fleet " .. fleet_name())
end

-- A room has become active, or has left its process.
function signals.room(name)
  send("room " .. fleet_name() .. "/" .. name)
end

-- A machine has orders.
function signals.machine(id)
  send("machine " .. id)
end

-- An agent has answered an order for logs.
function signals.logs(id)
  send("logs " .. id)
end

return signals
