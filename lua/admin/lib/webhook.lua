-- A fleet's webhook and the state of its delivery. Every beat reads the fleet's hash whole, so this is
-- one field of it, and up to three more:
--
-- webhook_ahead   which events after the cursor are taken, as internal/server/webhook/progress.go writes it
-- webhook_taken   when its receiver last took an event
-- webhook_paused  set from an answer of 410 until the webhook is set again
local keys = require("lib.keys")
local meta = require("lib.meta")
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
function webhook.load(ctx)
  if not ctx.meta.webhook then
    return nil
  end
  local hook, values = {}, text.split(ctx.meta.webhook, text.FIELD)
  for i, name in ipairs(FIELDS) do
    hook[name] = values[i]
  end
  hook.ahead, hook.paused = ctx.meta.webhook_ahead or "", ctx.meta.webhook_paused or ""
  hook.taken = ctx.meta.webhook_taken
  return hook
end

local function encode(hook)
  local values = {}
  for i, name in ipairs(FIELDS) do
    values[i] = tostring(hook[name])
  end
  return text.join(values, text.FIELD)
end

local function set(ctx, field, value)
  if value ~= ctx.meta[field] then
    meta.set(ctx, field, value)
  end
end

-- Stores a webhook, or removes it when hook is nil.
function webhook.save(ctx, hook)
  set(ctx, "webhook", hook and encode(hook))
  set(ctx, "webhook_taken", hook and hook.taken)
  set(ctx, "webhook_ahead", hook and hook.ahead ~= "" and hook.ahead or nil)
  set(ctx, "webhook_paused", hook and hook.paused ~= "" and hook.paused or nil)
end

function webhook.clear_failure(hook)
  hook.attempts, hook.first_failed_at, hook.retry_at, hook.error, hook.paused = "0", "", "", "", ""
end

-- Returns the ms until a time of the webhook, 0 when it has passed or is not set.
function webhook.time_until(ctx, time)
  return time == "" and 0 or math.max(0, tonumber(time) - ctx.now)
end

-- Reports whether the log has an event that the webhook has not taken.
function webhook.is_behind(hook)
  return streams.is_after(streams.last(keys.events), hook.cursor)
end

-- Returns the webhook with a new url and secret. One that replaces another goes on where that one
-- was, so mending a URL loses no event.
function webhook.with_setting(ctx, setting, version)
  local hook = webhook.load(ctx) or { cursor = streams.last(keys.events), ahead = "", sender = "", leased_until = "" }
  hook.url, hook.secret, hook.version, hook.taken = setting.url, setting.secret, version, nil
  webhook.clear_failure(hook)
  return hook
end

-- Returns how a webhook fails, as Go reads it. With no attempts, it does not.
function webhook.failure(hook)
  local since = hook.first_failed_at ~= "" and tonumber(hook.first_failed_at) or 0
  return { attempts = tonumber(hook.attempts), since = since, cause = hook.error, paused = hook.paused ~= "" }
end

return webhook
