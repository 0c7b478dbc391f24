-- One step from layout 1 to 2, which has other indexes of free rooms and of an instance's rooms, and hashes an
-- attribute by its meaning, not by its text. Only Go can hash, so one run reads a page, and the next writes it.
--
-- The fleet's hash has the place of the walk in upgrade: the stage, "!" if this round has changed a room,
-- a space and a cursor. Rooms come and go meanwhile, so rounds go on until one finds nothing to change.
--
-- Request  size, the rooms in a page. To write a page, also what reading it gave as place and next_place;
--          renames, from old hash to new; and the rooms' names
-- Reply    state: "done"; "absent" for a fleet that is not there, or only in part; or "more". After a read,
--          also the page: its place, next_place, and attributes by room
-- Twice    the second run finds the hashes new, and the walk past that place
local deadlines = require("rooms.lib.deadlines")
local details = require("hosting.lib.details")
local dormant = require("hosting.lib.dormant")
local free_index = require("seats.lib.free_index")
local hosting = require("hosting.lib.hosting")
local keys = require("lib.keys")
local meta = require("lib.meta")
local operation = require("lib.operation")
local record = require("rooms.lib.record")
local rooms = require("rooms.lib.rooms")
local writes = require("lib.writes")

-- Dormant rooms are walked twice, for those that fall asleep or wake while the live ones are.
local STAGES = { "suspended", "destroyed", "live", "suspended", "destroyed" }

local function load_dormant(ctx, name)
  local stored = hosting.text(ctx, "r " .. name)
  return stored and record.decode(name, stored)
end

-- Returns the next cursor, "0" at the end, and the rooms.
local function page_of(ctx, stage, cursor, size)
  local page = {}
  if stage == "live" then
    local next_cursor, names, stored = rooms.scan(ctx, cursor, size)
    for i, name in ipairs(names) do
      page[i] = record.decode(name, stored[i])
    end
    return next_cursor, page
  end
  local entries = dormant.entries(ctx, stage, size, cursor)
  for i, entry in ipairs(entries) do
    page[i] = load_dormant(ctx, string.match(entry, "%S+$"))
  end
  return entries[size] or "0", page
end

local function read(ctx, size)
  local stage, changed, cursor = string.match(ctx.meta.upgrade, "^(%d)(!?) (.*)$")
  local page
  stage = tonumber(stage) - 1
  repeat
    stage = stage + 1
    cursor, page = page_of(ctx, STAGES[stage], cursor, size)
  until #page > 0 or cursor ~= "0" or stage == #STAGES
  local attributes = {}
  for _, room in ipairs(page) do
    local hosted = room.state and room.state.hosted
    attributes[room.name] = details.attributes(room) .. (hosted and hosted.attributes or "")
  end
  local next_place = (cursor == "0" and stage + 1 or stage) .. changed .. " " .. cursor
  return { place = ctx.meta.upgrade, next_place = next_place, attributes = attributes }
end

local function renamed(joined, renames)
  local hashes = free_index.hashes(joined)
  for i, hash in ipairs(hashes) do
    hashes[i] = renames[hash] or hash
  end
  return table.concat(hashes)
end

-- Reports whether the room had an old hash.
local function rename(ctx, name, renames)
  local live = deadlines.open(ctx, name)
  local room = live or load_dormant(ctx, name)
  if not room then
    return false
  elseif live then
    rooms.upgrade(ctx, room)
  end
  local hosted = room.state and room.state.hosted or { terms = "" }
  local hashes, made_hashes = renamed(room.hashes, renames), renamed(hosted.terms, renames)
  if hashes == room.hashes and made_hashes == hosted.terms then
    return false
  end
  hosted.terms = made_hashes
  record.set_hashes(room, hashes)
  if live then
    rooms.update(ctx, room)
  else
    dormant.save(ctx, room)
  end
  return true
end

local function write(ctx, request)
  local stage, changed, cursor = string.match(request.next_place, "^(%d)(!?) (.*)$")
  rooms.preload(ctx, request.names)
  for _, name in ipairs(request.names) do
    changed = rename(ctx, name, request.renames) and "!" or changed
  end
  if tonumber(stage) <= #STAGES then
    meta.set(ctx, "upgrade", stage .. changed .. " " .. cursor)
  else
    meta.set(ctx, "upgrade", changed ~= "" and meta.UPGRADE_START or nil)
  end
end

return operation.write(function(ctx, request)
  if not ctx.exists or ctx.meta.import_until then
    return { state = "absent" }
  end
  meta.raise_layout(ctx)
  writes.later(ctx, function()
    redis.call("UNLINK", keys.free)
  end)
  if request.place and request.place == ctx.meta.upgrade then
    write(ctx, request)
  end
  local page = ctx.meta.upgrade and not request.place and read(ctx, request.size) or nil
  return { state = ctx.meta.upgrade and "more" or "done", page = page }
end)
