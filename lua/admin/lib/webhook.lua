-- A fleet's webhook and the state of its delivery. Every beat reads the fleet's hash whole, so this is
-- one field of it, and two more that are mostly absent:
--
-- webhook_ahead   which events after the cursor are taken, as internal/server/webhook/progress.go writes it
-- webhook_paused  set from an answer of 410 until the webhook is set again
local args = require("lib.args")
local fleet = require("lib.fleet")
local keys = require("lib.keys")
local memory = require("lib.memory")
local streams = require("lib.streams")
local text = require("lib.text")

local webhook = {}

local FIELDS = {
  "url",
  "secret",
  "version", -- changes with each setting, so that a late outcome is not taken for the new receiver's
  "cursor", -- the id up to which no event needs sending
  "sender", -- the front end that holds the lease
  "leased_until",
  "attempts", -- how many have failed since first_failed_at; the rest is "" while that is 0
  "first_failed_at",
  "retry_at", -- before which nothing is sent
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
  hook.ahead, hook.paused = fleet.meta.webhook_ahead or "", fleet.meta.webhook_paused or ""
  return hook
end

local function encode(hook)
  local values = {}
  for i, name in ipairs(FIELDS) do
    values[i] = tostring(hook[name])
  end
  return text.join(values, text.FIELD)
end

local function write_now(field, value)
  if value ~= fleet.meta[field] then
    memory.unlock()
    redis.call(value and "HSET" or "HDEL", keys.meta, unpack({ field, value }))
    fleet.meta[field] = value
  end
end

-- Stores a webhook, or removes it when hook is nil. It writes at once, unless it is given meta.set.
function webhook.save(hook, set)
  set = set or write_now
  set("webhook", hook and encode(hook))
  set("webhook_ahead", hook and hook.ahead ~= "" and hook.ahead or nil)
  set("webhook_paused", hook and hook.paused ~= "" and hook.paused or nil)
end

function webhook.clear_failure(hook)
  hook.attempts, hook.first_failed_at, hook.retry_at, hook.error, hook.paused = "0", "", "", "", ""
end

-- Returns the ms until a time of the webhook, 0 when it has passed or is not set.
function webhook.time_until(time)
  return time == "" and 0 or math.max(0, tonumber(time) - args.now)
end

-- Reports whether the log has an event that the webhook has not taken.
function webhook.is_behind(hook)
  return streams.is_after(streams.last(keys.events), hook.cursor)
end

-- Returns the webhook under a new setting: the URL, a space, and the secret. A webhook that replaces
-- another goes on where that one was, so mending a URL loses no event.
function webhook.with_setting(setting, version)
  local hook = webhook.load() or { cursor = streams.last(keys.events), ahead = "", sender = "", leased_until = "" }
  local space = string.find(setting, " ", 1, true)
  hook.url, hook.secret, hook.version = string.sub(setting, 1, space - 1), string.sub(setting, space + 1), version
  webhook.clear_failure(hook)
  return hook
end

-- Adds names and values to a fleet's description. The secret is not among them.
function webhook.describe(reply)
  local hook = webhook.load()
  for _, name in ipairs(hook and { "url", "attempts", "first_failed_at", "error", "paused" } or {}) do
    table.insert(reply, "webhook_" .. name)
    table.insert(reply, hook[name])
  end
end

return webhook
