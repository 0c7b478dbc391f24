-- One step from layout 1 to 2, in which an attribute's term is the hash of its meaning, not of its text.
-- Only Go can hash, so one run reads a page of rooms, and the next gives them their new terms.
--
-- The fleet's hash has the place of the walk in upgrade: the stage, "!" if this round has changed a room,
-- a space and a cursor. Rooms come and go meanwhile, so rounds go on until one finds nothing to change.
--
-- KEYS   the fleet's keys (lib/keys.lua)
-- ARGV   how many rooms make a page, to read one. To write it, also the place and the next place as they
--        were read, a JSON object from old term to new, and the rooms' names
-- Reply  "ok", then "done"; "absent" for a fleet that is not there, or only in part; or "more". After a
--        read, "more" is followed by the place, the next, and each room's name and attributes
-- Twice  the second run finds the terms new, and the walk past that place
local args = require("lib.args")
local deadlines = require("rooms.lib.deadlines")
local details = require("hosting.lib.details")
local dormant = require("hosting.lib.dormant")
local fleet = require("lib.fleet")
local free_index = require("seats.lib.free_index")
local hosting = require("hosting.lib.hosting")
local meta = require("lib.meta")
local record = require("rooms.lib.record")
local rooms = require("rooms.lib.rooms")

-- Dormant rooms are walked twice, for those that fall asleep or wake while the live ones are.
local STAGES = { "suspended", "destroyed", "live", "suspended", "destroyed" }

local size = tonumber((args.take(1)))
if not fleet.exists or fleet.meta.import_until then
  return { "ok", "absent" }
end
meta.raise_layout()
if not fleet.meta.upgrade then
  return { "ok", "done" }
end

local function load_dormant(name)
  local stored = hosting.text("r " .. name)
  return stored and record.decode(name, stored)
end

-- Returns the next cursor, "0" at the end, and the rooms.
local function page_of(stage, cursor)
  local page = {}
  if stage == "live" then
    local next_cursor, names, stored = rooms.scan(cursor, size)
    for i, name in ipairs(names) do
      page[i] = record.decode(name, stored[i])
    end
    return next_cursor, page
  end
  local entries = dormant.entries(stage, size, cursor)
  for i, entry in ipairs(entries) do
    page[i] = load_dormant(string.match(entry, "%S+$"))
  end
  return entries[size] or "0", page
end

local function read()
  local stage, changed, cursor = string.match(fleet.meta.upgrade, "^(%d)(!?) (.*)$")
  local page
  stage = tonumber(stage) - 1
  repeat
    stage = stage + 1
    cursor, page = page_of(STAGES[stage], cursor)
  until #page > 0 or cursor ~= "0" or stage == #STAGES
  local reply = { "ok", "more", fleet.meta.upgrade, (cursor == "0" and stage + 1 or stage) .. changed .. " " .. cursor }
  for _, room in ipairs(page) do
    local hosted = room.marks and room.marks.hosted
    reply[#reply + 1] = room.name
    reply[#reply + 1] = details.attributes(room) .. (hosted and hosted.attributes or "")
  end
  return reply
end

local function renamed(joined, renames)
  local terms = free_index.terms(joined)
  for i, term in ipairs(terms) do
    terms[i] = renames[term] or term
  end
  return table.concat(terms)
end

-- Reports whether the room had an old term.
local function rename(name, renames)
  local live = deadlines.open(name)
  local room = live or load_dormant(name)
  if not room then
    return false
  end
  local hosted = room.marks and room.marks.hosted or { terms = "" }
  local terms, made_terms = renamed(room.terms, renames), renamed(hosted.terms, renames)
  if terms == room.terms and made_terms == hosted.terms then
    return false
  end
  hosted.terms = made_terms
  record.set_terms(room, terms)
  if live then
    rooms.update(room)
  else
    dormant.save(room)
  end
  return true
end

local function write()
  local place, next_place, encoded = args.take(3)
  local stage, changed, cursor = string.match(next_place, "^(%d)(!?) (.*)$")
  local renames, names = cjson.decode(encoded), args.rest()
  if place == fleet.meta.upgrade then
    rooms.preload(names)
    for _, name in ipairs(names) do
      changed = rename(name, renames) and "!" or changed
    end
    if tonumber(stage) <= #STAGES then
      meta.set("upgrade", stage .. changed .. " " .. cursor)
    else
      meta.set("upgrade", changed ~= "" and meta.UPGRADE_START or nil)
    end
  end
  return { "ok", fleet.meta.upgrade and "more" or "done" }
end

local reply = args.more() and write() or read()
rooms.commit()
return reply
