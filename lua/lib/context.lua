-- The context of a call: the time, the fleet, and all that the script has read and changed so far.
-- No module holds any of this. A function that needs it takes ctx first.
--
-- ARGV[1] is for lib/clock.lua. ARGV[2] is "listed" when the caller has just listed the fleet, which may
-- then be made; or "own keys" when KEYS has only those that the script's own file names. Its own arguments follow.
local clock = require("lib.clock")
local format = require("lib.format")
local global = require("lib.global_keys")
local keys = require("lib.keys")
local settings = require("lib.settings")

local context = { FIRST_ARGUMENT = 3 }

local BY_KEY = {
  __index = function(by_key, key)
    local changes = {}
    by_key[key] = changes
    return changes
  end,
}

local function new(now)
  return {
    now = now,
    now_text = tostring(now),
    listed = ARGV[2] == "listed",
    -- Writes that wait (lib/writes.lua).
    hashes = setmetatable({}, BY_KEY),
    sorted = setmetatable({}, BY_KEY),
    counters = setmetatable({}, BY_KEY),
    later = {},
    -- Rooms by name, false when there is none; the rooms to save; and those to index again (rooms/lib/rooms.lua).
    loaded = {},
    changed = {},
    unindexed = {},
    -- Beat groups as they are now, false for none (rooms/lib/beat_group.lua).
    groups = {},
  }
end

-- Has Go run the script again if it was not given all its keys.
function context.need_all_keys()
  if ARGV[2] == "own keys" then
    error("USHER_KEYS")
  end
end

-- Returns the context of a script on a fleet. meta is the fleet's own hash (lib/meta.lua).
function context.of_fleet(now)
  local ctx, fields, stored = new(now or clock.now()), {}, redis.call("HGETALL", keys.meta)
  for i = 1, #stored, 2 do
    fields[stored[i]] = stored[i + 1]
  end
  format.check(fields.format)
  ctx.meta, ctx.exists, ctx.settings = fields, fields.format ~= nil, settings.read(fields)
  return ctx
end

-- Returns the context of a script that belongs to no fleet.
function context.global()
  format.check(redis.call("GET", global.format))
  return new(clock.now())
end

return context
