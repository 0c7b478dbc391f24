-- Serves the Go package internal/rooms/roomscan, which reads a fleet's rooms with plain commands, since a
-- room that passes through Lua costs Redis several times as much. This says which rooms may be shown
-- as they are stored, and judges those that may not.
--
-- Request  page_size, for small rooms; and perhaps the names of rooms to judge
-- Reply    now; page_size, for this fleet's rooms; their total; fresh_from, the earliest beat that is fresh;
--          in_review, while every room must be judged; and the named rooms that exist
-- Twice    it writes nothing
local deadlines = require("rooms.lib.deadlines")
local last_seen = require("rooms.lib.last_seen")
local meta = require("lib.meta")
local operation = require("lib.operation")
local rooms = require("rooms.lib.rooms")

local function judge(ctx, names)
  local found = {}
  rooms.preload(ctx, names)
  for _, name in ipairs(names) do
    local room = deadlines.open(ctx, name)
    found[#found + 1] = room and rooms.describe(ctx, room) or nil
  end
  return found
end

return operation.read(function(ctx, request)
  return {
    now = ctx.now,
    page_size = meta.share(ctx, request.page_size),
    total = meta.total(ctx, "rooms"),
    fresh_from = tonumber(last_seen.fresh_from(ctx.now, ctx.settings.stale_after_ms)),
    in_review = ctx.meta.review ~= nil,
    rooms = request.names and judge(ctx, request.names) or {},
  }
end)
