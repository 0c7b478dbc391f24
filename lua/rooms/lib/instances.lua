-- The rooms of each instance. Its field has their number, and then a space and a name for each that fitted.
-- The others are in a sorted set, as "instance FIELD name".
local keys = require("lib.keys")
local text = require("lib.text")

local instances = {}

local FIELD, MOST_BYTES = text.FIELD, 512

local function load(ctx, instance)
  ctx.instances = ctx.instances or {}
  local entry = ctx.instances[instance]
  if not entry then
    local stored = redis.call("HGET", keys.instances, instance) or "0"
    local names_at = string.find(stored, " ", 1, true) or #stored + 1
    entry = { count = text.numbers[string.sub(stored, 1, names_at - 1)], stored = stored, names_at = names_at }
    ctx.instances[instance] = entry
  end
  return entry
end

local function names_of(entry)
  entry.names = entry.names or string.sub(entry.stored, entry.names_at)
  return entry.names
end

local function save(ctx, instance, entry)
  ctx.hashes[keys.instances][instance] = entry.count > 0 and text.digits[entry.count] .. names_of(entry)
end

local function find(entry, name)
  return string.find(names_of(entry) .. " ", " " .. name .. " ", 1, true)
end

local function put(ctx, room, entry)
  if #names_of(entry) < MOST_BYTES then
    entry.names = entry.names .. " " .. room.name
  else
    ctx.sorted[keys.more_rooms][room.instance .. FIELD .. room.name] = "0"
  end
  save(ctx, room.instance, entry)
end

local function take(ctx, room, entry)
  local first, last = find(entry, room.name)
  if first then
    entry.names = string.sub(entry.names, 1, first - 1) .. string.sub(entry.names, last)
  else
    ctx.sorted[keys.more_rooms][room.instance .. FIELD .. room.name] = false
  end
  save(ctx, room.instance, entry)
end

function instances.count(ctx, instance)
  return load(ctx, instance).count
end

function instances.add(ctx, room)
  local entry = load(ctx, room.instance)
  entry.count = entry.count + 1
  put(ctx, room, entry)
end

function instances.remove(ctx, room)
  local entry = load(ctx, room.instance)
  entry.count = entry.count - 1
  take(ctx, room, entry)
end

-- Lists a room that is counted already, as those of layout 1 are.
function instances.list(ctx, room)
  local entry = load(ctx, room.instance)
  take(ctx, room, entry)
  put(ctx, room, entry)
end

-- Returns the next cursor, which is "0" at both ends, and the names of about limit rooms.
function instances.scan(ctx, instance, cursor, limit)
  local prefix, names = instance .. FIELD, {}
  local from = cursor == "0" and prefix or cursor
  local members = redis.call("ZRANGEBYLEX", keys.more_rooms, "(" .. from, "(" .. prefix .. "~", "LIMIT", 0, limit)
  for i, member in ipairs(members) do
    names[i] = string.sub(member, #prefix + 1)
  end
  for name in string.gmatch(cursor == "0" and names_of(load(ctx, instance)) or "", "%S+") do
    names[#names + 1] = name
  end
  return members[limit] or "0", names
end

return instances
