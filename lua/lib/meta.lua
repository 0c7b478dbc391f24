-- The fleet's own hash, of which ctx.meta has a copy, and the commit that makes a fleet with its first write.
local format = require("lib.format")
local keys = require("lib.keys")
local writes = require("lib.writes")

-- UPGRADE_START is the first place in the walk of upgrade_fleet.lua.
local meta = { UPGRADE_START = "1 0" }

local VERSION = format.DIGITS

-- Returns a field as a number, 0 when it is not set.
function meta.number(ctx, field)
  return tonumber(ctx.meta[field] or "0")
end

-- Sets a field, or deletes it when value is nil.
function meta.set(ctx, field, value)
  ctx.meta[field] = value and tostring(value) or nil
  ctx.hashes[keys.meta][field] = ctx.meta[field] or false
end

function meta.add(ctx, total, amount)
  local totals = ctx.counters[keys.meta]
  totals[total] = (totals[total] or 0) + amount
end

function meta.total(ctx, name)
  return meta.number(ctx, name) + (ctx.counters[keys.meta][name] or 0)
end

-- Returns the version of the layout that all of the fleet's rooms have reached.
function meta.layout(ctx)
  return ctx.meta.upgrade and 1 or tonumber(ctx.meta.format) or format.VERSION
end

-- Reports whether upgrade_fleet.lua has yet to reach some rooms, which a search then cannot find.
function meta.is_upgrading(ctx)
  return meta.layout(ctx) < format.VERSION and not ctx.meta.import_until
end

-- Says that what is being imported has the given layout.
function meta.adopt(ctx, layout)
  format.check(layout)
  meta.set(ctx, "upgrade", layout < format.VERSION and meta.UPGRADE_START or nil)
end

-- Shuts an earlier usher out of a fleet that it wrote, and has the fleet's rooms upgraded.
function meta.raise_layout(ctx)
  if ctx.meta.format ~= VERSION then
    meta.set(ctx, "format", VERSION)
    meta.set(ctx, "upgrade", meta.UPGRADE_START)
  end
end

-- Returns how many rooms a step may take, given how many small ones it may. A room's cost grows with
-- its players, so a fleet of large rooms takes fewer.
function meta.share(ctx, limit)
  local seats = (meta.total(ctx, "players") + meta.total(ctx, "held")) / math.max(1, meta.total(ctx, "rooms"))
  return math.ceil(tonumber(limit) * 10 / math.max(10, seats))
end

-- Writes all that the script has changed so far. A fleet is made only once it is listed, so that none can
-- exist unseen: Go answers the error by listing the fleet and running the script again.
function meta.commit(ctx)
  if ctx.save_rooms then
    ctx.save_rooms(ctx)
  end
  if not ctx.exists then
    if not writes.pending(ctx) then
      return
    end
    if not ctx.listed then
      error("USHER_UNLISTED")
    end
    meta.set(ctx, "format", format.VERSION)
    ctx.exists = true
  elseif ctx.meta.format ~= VERSION and writes.pending(ctx) then
    meta.raise_layout(ctx)
  end
  for name, amount in pairs(ctx.counters[keys.meta]) do
    ctx.meta[name] = tostring(meta.number(ctx, name) + amount)
  end
  writes.flush(ctx)
end

return meta
