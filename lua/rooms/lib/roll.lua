-- Rooms that beat together share one entry of the beats hash, their roll, so that a beat which changes
-- nothing costs the same for twenty rooms as for one. internal/rooms/report/rolls.go forms the rolls.
--
-- A roll is a stamp (rooms/lib/stamp.lua) and a list. The list has for each room ITEM, its name, FIELD, and
-- the digest of its last report. A beat gives a roll as a call: its seq, and then its list.
--
-- A room's record begins with the id of its roll. A room that is stale, that must be told something, or
-- that its roll's last beat left out is on none, and its stamp stands alone under "." and its name.
local stamp = require("rooms.lib.stamp")
local text = require("lib.text")

local roll = { ID_SIZE = 12, NONE = "............" }

local ITEM, FIELD, DIGEST_SIZE = text.ITEM, text.FIELD, 11
local find, sub = string.find, string.sub

-- Returns the field of the beats hash that has a room's stamp.
function roll.field(name, id)
  return id == roll.NONE and "." .. name or id
end

-- Returns the stamp and the list of a roll, or the seq and the list of a call.
function roll.split(stored)
  local at = find(stored, ITEM, 1, true) or #stored + 1
  -- Lua reads all of a string that it makes, even one that it has already. So these functions make few.
  return sub(stored, 1, at - 1), at == 1 and stored or sub(stored, at)
end

-- Returns the first half of split.
function roll.stamp(stored)
  local at = find(stored, ITEM, 1, true)
  return at and sub(stored, 1, at - 1) or stored
end

-- Returns the length of a roll's list if a beat with this seq may move its clock, and else false.
function roll.open_size(stored, seq, fresh_from)
  return stored
    and stored >= fresh_from
    and (seq == "" or not stamp.is_older(seq, roll.stamp(stored)))
    and #stored + 1 - find(stored, ITEM, 1, true)
end

-- Reports whether a roll has a list, given its open_size.
function roll.has_list(stored, size, list)
  return size == #list and find(stored, list, -size, true) ~= nil
end

function roll.entry_size(name)
  return #name + 2 + DIGEST_SIZE
end

-- Returns an iterator over each entry of a list and its room's name.
function roll.entries(list)
  return string.gmatch(list, "(\30([^\31]*)[^\30]*)")
end

-- Adds to names those of the rooms under a field.
function roll.add_names(names, field, stored)
  if sub(field, 1, 1) == "." then
    names[#names + 1] = sub(field, 2)
  end
  for _, name in roll.entries(stored or "") do
    names[#names + 1] = name
  end
end

-- Returns a roll less one of its rooms, or false if that was the last.
function roll.without(stored, name)
  local first, last = find(stored, ITEM .. name .. FIELD, 1, true)
  local rest = sub(stored, 1, first - 1) .. sub(stored, last + DIGEST_SIZE + 1)
  return find(rest, ITEM, 1, true) and rest or false
end

return roll
