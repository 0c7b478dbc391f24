-- Drains the rooms of a fleet that match a filter, or undoes that. Undoing with no filter undoes all.
--
-- Request  instance, region and version, each or ""; words, the filter for the audit log; most drains; and
--          perhaps closes_in_ms, or undo
-- Reply    changed, false if there was nothing to undo; "again" while earlier deadlines are still being
--          applied; or too_many_drains
-- Twice    the second run answers as the first, and does not move the deadline
local audit = require("lib.audit")
local deadlines = require("rooms.lib.deadlines")
local drains = require("rooms.lib.drains")
local meta = require("lib.meta")
local operation = require("lib.operation")

return operation.once(function(ctx, request)
  local undo = request.undo
  if deadlines.reap(ctx, 100) then
    return { "again" }
  end
  local filter, replaced, count = drains.filter(request.instance, request.region, request.version), {}, 0
  for other, deadline in pairs(drains.all(ctx)) do
    local is_named = other == filter or undo and filter == drains.filter("", "", "")
    -- A drain whose deadline has passed cannot be undone. The reaper forgets it.
    if is_named and not (undo and drains.has_lapsed(ctx, deadline)) then
      replaced[#replaced + 1] = other
    else
      count = count + 1
    end
  end
  if undo and #replaced == 0 then
    return { changed = false }
  elseif not undo and count >= request.most then
    return { "too_many_drains", "the fleet has " .. request.most .. " drains already; undo some first" }
  end
  for _, other in ipairs(replaced) do
    drains.set(ctx, other, false)
  end
  if not undo then
    drains.set(ctx, filter, request.closes_in_ms and tostring(ctx.now + request.closes_in_ms) or "")
    count = count + 1
  end
  meta.set(ctx, "drains", count > 0 and count or nil)
  deadlines.start_review(ctx, request.instance ~= "" and request.instance or nil)
  audit.add(ctx, undo and "fleet.undrain" or "fleet.drain", "", "detail", request.words)
  return { changed = true }
end)
