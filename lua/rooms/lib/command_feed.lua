-- Tells a server that waits of a new command (rooms/lib/commands.lua).
--
-- Each room that has commands is one member of a sorted set: its instance, FIELD, and a cursor. That is the stamp of
-- its newest command, a dot and the room's name. Each call that makes one has a later stamp than the last.
-- state.announced has the member, and the commands as they were then.
local keys = require("lib.keys")
local meta = require("lib.meta")
local signals = require("lib.signals")
local text = require("lib.text")

local command_feed = {}

local STAMP_SIZE = 13

function command_feed.forget(ctx, room)
  if room.state.announced then
    ctx.sorted[keys.commands][room.state.announced.member], room.state.announced = false, nil
  end
end

local function announce(ctx, room)
  command_feed.forget(ctx, room)
  if not ctx.command_stamp then
    ctx.command_stamp = tostring(math.max(ctx.now, meta.number(ctx, "command_stamp") + 1))
    meta.set(ctx, "command_stamp", ctx.command_stamp)
  end
  local member = room.instance .. text.FIELD .. ctx.command_stamp .. "." .. room.name
  ctx.sorted[keys.commands][member], room.state.announced = "0", { member = member }
  signals.commands(ctx, room.instance)
end

-- Takes the commands that a room with state has now, or nothing. send_roster only ever answers a report.
function command_feed.update(ctx, room, pending)
  local state, said, is_new = room.state, nil, false
  for _, command in ipairs((not state.hosted or state.hosted.sdk) and pending or {}) do
    if command[1] ~= "send_roster" then
      local words = command[1] .. " " .. (command[1] == "drain" and state.drain.at or command[2] or "")
      said = said or {}
      said[words], is_new = true, is_new or not (state.announced and state.announced.said[words])
    end
  end
  if is_new then
    announce(ctx, room)
  end
  if said then
    state.announced.said = said
  else
    command_feed.forget(ctx, room)
  end
end

-- Returns the names of up to limit of an instance's rooms that have a command after a cursor, and the next cursor.
function command_feed.read(ctx, instance, cursor, limit)
  local prefix, names = instance .. text.FIELD, {}
  -- Redis has lost what gave this cursor.
  local newest = math.max(ctx.now, meta.number(ctx, "command_stamp"))
  if cursor ~= "" and tonumber(string.sub(cursor, 1, STAMP_SIZE)) > newest then
    cursor = ""
  end
  local from, to = "(" .. prefix .. cursor, "(" .. prefix .. "~"
  for i, member in ipairs(redis.call("ZRANGEBYLEX", keys.commands, from, to, "LIMIT", 0, limit)) do
    cursor = string.sub(member, #prefix + 1)
    names[i] = string.sub(cursor, STAMP_SIZE + 2)
  end
  return names, cursor
end

-- The clock gives a later stamp by itself once it has passed the last one.
function command_feed.prune(ctx)
  if meta.number(ctx, "command_stamp") < ctx.now then
    meta.set(ctx, "command_stamp", nil)
  end
end

return command_feed
