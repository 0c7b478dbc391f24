-- Takes the reports of one group by every rule, and then writes the group (rooms/lib/beat_group.lua).
local beat_group = require("rooms.lib.beat_group")
local clocks = require("rooms.lib.clocks")
local rooms = require("rooms.lib.rooms")

local group_update = {}

local find = string.find

local function list_of(ctx, id)
  return (select(2, beat_group.split(clocks.get_group(ctx, id) or "")))
end

-- Leaves in a group only the rooms that the beat shows unchanged. The others keep the last-seen value that they have.
local function thin_out(ctx, id, list, names)
  local size = 0
  for _, name in ipairs(names) do
    local room = rooms.load(ctx, name)
    -- A room in no group may have had a report earlier in this call, which gives no right to join this one.
    if room and (room.group == id or room.group == beat_group.NONE) then
      rooms.leave_group(ctx, room)
    end
    size = size + beat_group.entry_size(name)
  end
  local left = list_of(ctx, id)
  if #left + size == #list then
    return
  end
  local absent = {}
  for entry, name in beat_group.entries(left) do
    absent[#absent + 1] = not find(list, entry, 1, true) and name or nil
  end
  rooms.preload(ctx, absent)
  for _, name in ipairs(absent) do
    rooms.leave_group(ctx, rooms.load(ctx, name))
  end
end

-- names are the rooms that have a report, and take(i) takes the one of names[i]. Every other room
-- of the list must be in the group, with the same digest.
function group_update.take(ctx, id, seq, list, names, take)
  thin_out(ctx, id, list, names)
  for i = 1, #names do
    take(i)
  end

  local left, joined, size = list_of(ctx, id), {}, 0
  for _, name in ipairs(names) do
    if rooms.join_group(ctx, name, id) then
      joined[name], size = true, size + beat_group.entry_size(name)
    end
  end
  if #left + size ~= #list then
    local entries = {}
    for entry, name in beat_group.entries(list) do
      entries[#entries + 1] = (joined[name] or find(left, entry, 1, true)) and entry or nil
    end
    list = table.concat(entries)
  end
  if list ~= "" then
    clocks.set_group(ctx, id, ctx.now_text .. seq .. list)
  end
end

return group_update
