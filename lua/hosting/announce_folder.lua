-- Notes for a time which folder of builds a front end has, and looks for one that has another.
--
-- Request  front_end; its folder's id, and its place for people to read; and kept_ms
-- Reply    other, the place of another folder, or ""
-- Twice    it answers the same
local expiring = require("lib.expiring")
local operation = require("lib.operation")

local KEPT_MS = 60000

return operation.write_global(function(ctx, request)
  local all, other = cjson.decode(expiring.get(ctx, "folders") or "{}"), ""
  all[request.front_end] = { folder = request.folder, place = request.place, ends = ctx.now + request.kept_ms }
  for id, entry in pairs(all) do
    if entry.ends <= ctx.now and id ~= request.front_end then
      all[id] = nil
    elseif entry.folder ~= request.folder then
      other = entry.place
    end
  end
  expiring.put(ctx, "folders", cjson.encode(all), KEPT_MS)
  return { other = other }
end)
