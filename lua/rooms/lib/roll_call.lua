-- Takes the reports of one roll by every rule, and then writes the roll (rooms/lib/roll.lua).
local clocks = require("rooms.lib.clocks")
local roll = require("rooms.lib.roll")
local rooms = require("rooms.lib.rooms")

local roll_call = {}

local find = string.find

local function list_of(ctx, id)
  return (select(2, roll.split(clocks.get_roll(ctx, id) or "")))
end

-- Leaves on a roll only the rooms that the beat shows unchanged. The others keep the stamp that they have.
local function thin_out(ctx, id, list, names)
  local size = 0
  for _, name in ipairs(names) do
    local room = rooms.load(ctx, name)
    -- A room on no roll may have had a report earlier in this call, which gives no right to board this one.
    if room and (room.roll == id or room.roll == roll.NONE) then
      rooms.step_off(ctx, room)
    end
    size = size + roll.entry_size(name)
  end
  local left = list_of(ctx, id)
  if #left + size == #list then
    return
  end
  local absent = {}
  for entry, name in roll.entries(left) do
    absent[#absent + 1] = not find(list, entry, 1, true) and name or nil
  end
  rooms.preload(ctx, absent)
  for _, name in ipairs(absent) do
    rooms.step_off(ctx, rooms.load(ctx, name))
  end
end

-- names are the rooms that have a report, and take(i) takes the one of names[i]. Every other room
-- of the list must be on the roll, with the same digest.
function roll_call.take(ctx, id, seq, list, names, take)
  thin_out(ctx, id, list, names)
  for i = 1, #names do
    take(i)
  end

  local left, boarded, size = list_of(ctx, id), {}, 0
  for _, name in ipairs(names) do
    if rooms.board(ctx, name, id) then
      boarded[name], size = true, size + roll.entry_size(name)
    end
  end
  if #left + size ~= #list then
    local entries = {}
    for entry, name in roll.entries(list) do
      entries[#entries + 1] = (boarded[name] or find(left, entry, 1, true)) and entry or nil
    end
    list = table.concat(entries)
  end
  if list ~= "" then
    clocks.set_roll(ctx, id, ctx.now_text .. seq .. list)
  end
end

return roll_call
