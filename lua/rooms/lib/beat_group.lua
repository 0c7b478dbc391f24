-- Rooms that beat together share one entry of the beats hash, their beat group, so that a beat which
-- changes nothing costs the same for twenty rooms as for one. internal/rooms/report/groups.go forms the groups.
--
-- A group is a last-seen value (rooms/lib/last_seen.lua) and a list. The list has for each room ITEM, its name,
-- FIELD, and the digest of its last report.
--
-- A room's record begins with the id of its group. A room that is stale, that must be told something, or
-- that its group's last beat left out is in none, and its last-seen value stands alone under "." and its name.
local keys = require("lib.keys")
local text = require("lib.text")

local beat_group = { ID_SIZE = 12, NONE = "............" }

local ITEM, FIELD, DIGEST_SIZE = text.ITEM, text.FIELD, 11
local find, sub = string.find, string.sub

-- Returns the field of the beats hash that has a room's last-seen value.
function beat_group.field(name, id)
  return id == beat_group.NONE and "." .. name or id
end

-- Returns the list of a group, which may be false.
function beat_group.list(stored)
  return stored and sub(stored, (find(stored, ITEM, 1, true))) or ""
end

function beat_group.has(list, name)
  return find(list, ITEM .. name .. FIELD, 1, true) ~= nil
end

function beat_group.last_seen(stored)
  local at = find(stored, ITEM, 1, true)
  return at and sub(stored, 1, at - 1) or stored
end

-- Replaces a group that was read, or with false deletes it. One that is new has just beaten.
function beat_group.set(ctx, id, stored)
  if not (stored and ctx.groups[id]) then
    ctx.sorted[keys.fresh][id] = stored and ctx.now_text
  end
  ctx.groups[id], ctx.hashes[keys.beats][id] = stored, stored
end

function beat_group.entry_size(name)
  return #name + 2 + DIGEST_SIZE
end

-- Returns an iterator over each entry of a list and its room's name.
function beat_group.entries(list)
  return string.gmatch(list, "(\30([^\31]*)[^\30]*)")
end

-- Adds to names those of the rooms under a field.
function beat_group.add_names(names, field, stored)
  if sub(field, 1, 1) == "." then
    names[#names + 1] = sub(field, 2)
  end
  for _, name in beat_group.entries(stored or "") do
    names[#names + 1] = name
  end
end

-- Returns a group less one of its rooms, or false if that was the last.
function beat_group.without(stored, name)
  local first, last = find(stored, ITEM .. name .. FIELD, 1, true)
  local rest = sub(stored, 1, first - 1) .. sub(stored, last + DIGEST_SIZE + 1)
  return find(rest, ITEM, 1, true) and rest or false
end

return beat_group
