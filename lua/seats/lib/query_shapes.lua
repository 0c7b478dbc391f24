-- The shapes of query that a fleet has an index for (seats/lib/query_index.lua). The first query of a shape builds its
-- part, a page of rooms in each call. The reaper deletes that of a shape which is no longer asked for.
--
-- The fleet's hash has them in query_shapes. Beside what internal/rooms/criteria.go gives it, a shape has its id; used,
-- about when it was last; cursor, while it is being built; and dropped.
local keys = require("lib.keys")
local memory = require("lib.memory")
local meta = require("lib.meta")
local query_index = require("seats.lib.query_index")
local record = require("rooms.lib.record")

local query_shapes = {}

local MOST, FIRST_ID, PAGE = 32, 10, 300
-- An unused shape is kept for a day, but makes way for a new one after a minute.
local KEPT_MS, PROTECTED_MS = 86400000, 60000

local function save(ctx)
  meta.set(ctx, "query_shapes", ctx.shapes[1] and cjson.encode(ctx.shapes) or nil)
end

-- Returns the new shape, or nothing when there are too many.
local function add(ctx, wanted)
  local taken, live, oldest = {}, 0, nil
  for _, shape in ipairs(ctx.shapes) do
    taken[shape.id] = true
    if not shape.dropped then
      live, oldest = live + 1, oldest and oldest.used <= shape.used and oldest or shape
    end
  end
  if live >= MOST and oldest.used + PROTECTED_MS > ctx.now or #ctx.shapes >= 2 * MOST then
    return nil
  elseif live >= MOST then
    oldest.dropped = true
  end
  local shape, id = { used = 0, cursor = "0" }, FIRST_ID
  while taken[tostring(id)] do
    id = id + 1
  end
  for name, value in pairs(wanted) do
    shape[name] = value
  end
  shape.id, ctx.shapes[#ctx.shapes + 1] = tostring(id), shape
  return shape
end

local function build_page(ctx, shape)
  -- The scan must see the rooms that this call has made.
  meta.commit(ctx)
  local page = redis.call("HSCAN", keys.rooms, shape.cursor, "COUNT", meta.share(ctx, PAGE))
  for i = 1, #page[2], 2 do
    local name = page[2][i]
    local room = ctx.loaded[name] or ctx.loaded[name] == nil and record.decode(name, page[2][i + 1])
    if room then
      query_index.remember(room)
      for _, member in pairs(query_index.members(shape, name, room.indexed)) do
        ctx.sorted[keys.query_rooms][member] = "0"
      end
    end
  end
  shape.cursor = page[1] ~= "0" and page[1] or nil
end

-- Returns the stored form of a shape whose part is whole. Else nil, and a refusal unless another call will bring it
-- further.
function query_shapes.prepare(ctx, wanted)
  local shape
  for _, known in ipairs(query_index.shapes(ctx)) do
    shape = known.name == wanted.name and not known.dropped and known or shape
  end
  if (not shape or shape.cursor) and memory.refusal(ctx) then
    return nil, memory.refusal(ctx)
  end
  shape = shape or add(ctx, wanted)
  if not shape then
    local kinds = MOST .. " kinds of query, which differ in the names of their attributes"
    return nil, { "too_many_queries", "the fleet has been searched within a minute by " .. kinds }
  end
  local builds = shape.cursor and not ctx.has_built
  if builds then
    ctx.has_built = true
    build_page(ctx, shape)
  end
  if builds or shape.used + PROTECTED_MS / 4 <= ctx.now then
    shape.used = ctx.now
    save(ctx)
  end
  return not shape.cursor and shape or nil
end

-- Deletes up to limit members of a shape that is no longer asked for, and reports whether there was such a shape.
function query_shapes.prune(ctx, limit)
  for position, shape in ipairs(query_index.shapes(ctx)) do
    if shape.dropped or shape.used + KEPT_MS <= ctx.now then
      local members =
        redis.call("ZRANGEBYLEX", keys.query_rooms, "(" .. shape.id, "(" .. shape.id .. "~", "LIMIT", 0, limit)
      for _, member in ipairs(members) do
        ctx.sorted[keys.query_rooms][member] = false
      end
      shape.dropped = true
      if #members < limit then
        table.remove(ctx.shapes, position)
      end
      save(ctx)
      return true
    end
  end
  return false
end

return query_shapes
