-- Changes to the fleet's own hash, and the commit that makes a fleet with its first write.
local args = require("lib.args")
local fleet = require("lib.fleet")
local format = require("lib.format")
local keys = require("lib.keys")
local writes = require("lib.writes")

-- UPGRADE_START is the first place in the walk of upgrade_fleet.lua.
local meta = { UPGRADE_START = "1 0" }

local VERSION = tostring(format.VERSION)

local changes, totals = writes.hash(keys.meta), writes.counters(keys.meta)

-- Sets a field, or deletes it when value is nil.
function meta.set(field, value)
  fleet.meta[field] = value and tostring(value) or nil
  changes[field] = fleet.meta[field] or false
end

function meta.add(total, amount)
  totals[total] = (totals[total] or 0) + amount
end

function meta.total(name)
  return fleet.number(name) + (totals[name] or 0)
end

-- Returns the version of the layout that all of the fleet's rooms have reached.
function meta.layout()
  return fleet.meta.upgrade and 1 or tonumber(fleet.meta.format) or format.VERSION
end

-- Says that what is being imported has the given layout.
function meta.adopt(layout)
  format.check(layout)
  meta.set("upgrade", layout < format.VERSION and meta.UPGRADE_START or nil)
end

-- Shuts an earlier usher out of a fleet that it wrote, and has the fleet's rooms upgraded.
function meta.raise_layout()
  if fleet.meta.format ~= VERSION then
    meta.set("format", VERSION)
    meta.set("upgrade", meta.UPGRADE_START)
  end
end

-- Returns how many rooms a step may take, given how many small ones it may. A room's cost grows with
-- its players, so a fleet of large rooms takes fewer.
function meta.share(limit)
  local seats = (meta.total("players") + meta.total("held")) / math.max(1, meta.total("rooms"))
  return math.ceil(tonumber(limit) * 10 / math.max(10, seats))
end

-- Flushes every waiting write. A fleet is made only once it is listed, so that none can exist
-- unseen: Go answers the error by listing the fleet and running the script again.
function meta.commit()
  if not fleet.exists then
    if not writes.pending() then
      return
    end
    if not args.listed then
      error("USHER_UNLISTED")
    end
    meta.set("format", format.VERSION)
    fleet.exists = true
  elseif fleet.meta.format ~= VERSION and writes.pending() then
    meta.raise_layout()
  end
  for name, amount in pairs(totals) do
    fleet.meta[name] = tostring(fleet.number(name) + amount)
  end
  writes.flush()
end

return meta
