-- Rooms that beat together share one entry of the beats hash, their beat group, so that a beat which
-- changes nothing costs the same for twenty rooms as for one. internal/rooms/report/groups.go forms the groups.
--
-- A group is a last-seen value (rooms/lib/last_seen.lua) and a list. The list has for each room ITEM, its name,
-- FIELD, and the digest of its last report. A beat sends a group update: its seq, and then its list.
--
-- A room's record begins with the id of its group. A room that is stale, that must be told something, or
-- that its group's last beat left out is in none, and its last-seen value stands alone under "." and its name.
local last_seen = require("rooms.lib.last_seen")
local text = require("lib.text")

local beat_group = { ID_SIZE = 12, NONE = "............" }

local ITEM, FIELD, DIGEST_SIZE = text.ITEM, text.FIELD, 11
local find, sub = string.find, string.sub

-- Returns the field of the beats hash that has a room's last-seen value.
function beat_group.field(name, id)
  return id == beat_group.NONE and "." .. name or id
end

-- Returns the last-seen value and the list of a group, or the seq and the list of an update.
function beat_group.split(stored)
  local at = find(stored, ITEM, 1, true) or #stored + 1
  -- Lua reads all of a string that it makes, even one that it has already. So these functions make few.
  return sub(stored, 1, at - 1), at == 1 and stored or sub(stored, at)
end

-- Returns the first half of split.
function beat_group.last_seen(stored)
  local at = find(stored, ITEM, 1, true)
  return at and sub(stored, 1, at - 1) or stored
end

-- Returns the length of a group's list if a beat with this seq may move its clock, and else false.
function beat_group.open_size(stored, seq, fresh_from)
  return stored
    and stored >= fresh_from
    and (seq == "" or not last_seen.is_older(seq, beat_group.last_seen(stored)))
    and #stored + 1 - find(stored, ITEM, 1, true)
end

-- Reports whether a group has a list, given its open_size.
function beat_group.has_list(stored, size, list)
  return size == #list and find(stored, list, -size, true) ~= nil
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
