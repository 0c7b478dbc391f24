-- A fleet's webhook and the state of its delivery. All of it is one field of the fleet's hash,
-- because every beat reads that hash whole.
local args = require("lib.args")
local fleet = require("lib.fleet")
local keys = require("lib.keys")
local memory = require("lib.memory")
local text = require("lib.text")

local webhook = {}

local FIELDS = {
  "url",
  "secret",
  "version", -- changes with each setting, so that a late outcome is not taken for the new receiver's
  "cursor", -- the id of the last event that needs no sending
  "sender", -- the front end that holds the lease
  "leased_until",
  "attempts", -- how often the next event has failed; the rest is "" while that is 0
  "first_failed_at",
  "retry_at",
  "error",
}

-- Returns the webhook as a table of strings, or nil.
function webhook.load()
  if not fleet.meta.webhook then
    return nil
  end
  local hook, values = {}, text.split(fleet.meta.webhook, text.FIELD)
  for i, name in ipairs(FIELDS) do
    hook[name] = values[i]
  end
  return hook
end

local function encode(hook)
  local values = {}
  for i, name in ipairs(FIELDS) do
    values[i] = tostring(hook[name])
  end
  return text.join(values, text.FIELD)
end

function webhook.save(hook)
  memory.unlock()
  redis.call("HSET", keys.meta, "webhook", encode(hook))
end

function webhook.clear_failure(hook)
  hook.attempts, hook.first_failed_at, hook.retry_at, hook.error = "0", "", "", ""
end

-- Returns the ms until a time of the webhook, 0 when it has passed or is not set.
function webhook.time_until(time)
  return time == "" and 0 or math.max(0, tonumber(time) - args.now)
end

-- Returns the field's value under a new setting: the URL, a space, and the secret. A webhook that
-- replaces another goes on where that one was, so mending a URL loses no event.
function webhook.with_setting(setting, version)
  local hook = webhook.load()
  if not hook then
    local newest = redis.call("XREVRANGE", keys.events, "+", "-", "COUNT", 1)[1]
    hook = { cursor = newest and newest[1] or "0-0", sender = "", leased_until = "" }
  end
  local space = string.find(setting, " ", 1, true)
  hook.url, hook.secret, hook.version = string.sub(setting, 1, space - 1), string.sub(setting, space + 1), version
  webhook.clear_failure(hook)
  return encode(hook)
end

-- Adds names and values to a fleet's description. The secret is not among them.
function webhook.describe(reply)
  local hook = webhook.load()
  for _, name in ipairs(hook and { "url", "attempts", "first_failed_at", "error" } or {}) do
    table.insert(reply, "webhook_" .. name)
    table.insert(reply, hook[name])
  end
end

return webhook
