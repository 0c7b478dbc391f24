-- Which room was in which process, and when. It lies apart from both their records, which are read often.
--
-- An assignment is "ROOM SESSION PROCESS PLACED LEFT", where LEFT is "" until then. "h ROOM" has a room's last
-- assignments, and "l PROCESS N" the Nth that ended in a process, which counts them in departures.
local hosting = require("hosting.lib.hosting")
local text = require("lib.text")

local assignments = {}

local MOST_OF_ROOM, MOST_OF_PROCESS = 20, 100

-- Returns a room's assignments, oldest first.
function assignments.of_room(ctx, name)
  return text.split(hosting.text(ctx, "h " .. name) or "", text.ITEM)
end

local function save(ctx, name, list)
  hosting.put_text(ctx, "h " .. name, text.join(list, text.ITEM))
end

local function head(p, room)
  return room.name .. " " .. room.session .. " " .. p.id .. " "
end

-- Takes the room's present assignment off a list, if it is there, and returns when it began.
local function take_present(list, p, room)
  local start, last = head(p, room), list[#list] or ""
  if string.sub(last, 1, #start) ~= start then
    return nil
  end
  list[#list] = nil
  return tonumber(string.match(last, "^%d+", #start + 1))
end

-- A room that comes back with its lost process goes on with the assignment that it had.
function assignments.begin(ctx, p, room)
  local list = assignments.of_room(ctx, room.name)
  local placed = take_present(list, p, room) or ctx.now
  if #list == MOST_OF_ROOM then
    table.remove(list, 1)
  end
  list[#list + 1] = head(p, room) .. placed .. " "
  save(ctx, room.name, list)
end

-- The caller saves the process.
function assignments.finish(ctx, p, room, at)
  local list = assignments.of_room(ctx, room.name)
  local placed = take_present(list, p, room) or tonumber(room.created)
  list[#list + 1] = head(p, room) .. placed .. " " .. math.max(placed, at)
  save(ctx, room.name, list)
  p.departures = (p.departures or 0) + 1
  hosting.put_text(ctx, "l " .. p.id .. " " .. p.departures, list[#list])
  if p.departures > MOST_OF_PROCESS then
    hosting.put_text(ctx, "l " .. p.id .. " " .. p.departures - MOST_OF_PROCESS, nil)
  end
end

local function past_fields(p)
  local fields, last = {}, p.departures or 0
  for n = math.max(1, last - MOST_OF_PROCESS + 1), last do
    fields[#fields + 1] = "l " .. p.id .. " " .. n
  end
  return fields
end

-- Returns the last assignments that ended in a process, in the order in which they did.
function assignments.past(ctx, p)
  local list = past_fields(p)
  for i, field in ipairs(list) do
    list[i] = hosting.text(ctx, field)
  end
  return list
end

function assignments.forget_room(ctx, name)
  hosting.put_text(ctx, "h " .. name, nil)
end

function assignments.forget_process(ctx, p)
  for _, field in ipairs(past_fields(p)) do
    hosting.put_text(ctx, field, nil)
  end
end

-- Gives a process the past of a backup. The caller saves it.
function assignments.restore_past(ctx, p, list)
  assignments.forget_process(ctx, p)
  p.departures = #list
  for i, field in ipairs(past_fields(p)) do
    hosting.put_text(ctx, field, list[i])
  end
end

return assignments
