-- Drains the rooms of a fleet that match a filter, or undoes that. Undoing with no filter undoes all.
--
-- KEYS   the fleet's keys (lib/keys.lua)
-- ARGV   operation (lib/kept.lua), actor, instance, region and version (each or ""), the ms until the
--        rooms close, "" or "undo", the most drains, and the filter in words
-- Reply  "ok", and "unchanged" if there was nothing to undo; "again" while earlier deadlines are still
--        being applied; or too_many_drains
-- Twice  the second run answers as the first, and does not move the deadline
local args = require("lib.args")
local audit = require("lib.audit")
local deadlines = require("rooms.lib.deadlines")
local drains = require("rooms.lib.drains")
local fleet = require("lib.fleet")
local kept = require("lib.fleet_kept")
local keys = require("lib.keys")
local meta = require("lib.meta")
local rooms = require("rooms.lib.rooms")

local operation, actor, instance, region, version, closes_in, limit, words = args.take(8)
local undo = closes_in == "undo"
if undo and not fleet.exists then
  return { "ok", "unchanged" }
end

local reply = deadlines.reap(100) and { "again" }
  or kept.once(operation, function()
    local filter, count, found = drains.filter(instance, region, version), 0, false
    for other, deadline in pairs(drains.all()) do
      local is_named = other == filter or undo and filter == drains.filter("", "", "")
      -- A drain whose deadline has passed cannot be undone. The reaper forgets it.
      if is_named and not (undo and drains.has_lapsed(deadline)) then
        drains.set(other, false)
        found = true
      else
        count = count + 1
      end
    end
    if undo and not found then
      return { "ok", "unchanged" }
    elseif not undo then
      if count >= tonumber(limit) then
        return { "too_many_drains", "the fleet has " .. limit .. " drains already; undo some first" }
      end
      drains.set(filter, closes_in ~= "" and tostring(args.now + tonumber(closes_in)) or "")
      count = count + 1
    end
    meta.set("drains", count > 0 and count or nil)
    deadlines.start_review()
    audit(keys.audit, actor, undo and "fleet.undrain" or "fleet.drain", "", "detail", words)
    return { "ok" }
  end)
rooms.commit()
return reply
