-- The frame of an operation on one room, whose first arguments are the operation (lib/kept.lua), the
-- actor and the room's name.
local args = require("lib.args")
local audit = require("lib.audit")
local deadlines = require("rooms.lib.deadlines")
local kept = require("lib.fleet_kept")
local keys = require("lib.keys")
local rooms = require("rooms.lib.rooms")

-- A room that is suspended or destroyed is no business of most operations.
local function on_dormant(name, change, log)
  local dormant = require("hosting.lib.dormant")
  local room, status = dormant.open(name)
  if not room then
    return rooms.not_found(name)
  elseif not change then
    return dormant.refusal(room)
  end
  return change(room, status, log)
end

-- Runs change(room, log) once, and returns its refusal or "ok". log(action, detail, player) writes
-- the audit entry. For a dormant room it runs change_dormant(room, status, log), if there is one.
return function(change, change_dormant)
  local operation, actor, name = args.take(3)
  local function log(action, detail, player)
    audit(keys.audit, actor, action, player and name .. "/" .. player or name, "detail", detail or "")
  end
  local reply = kept.once(operation, function()
    local room = deadlines.open(name)
    if room then
      return change(room, log) or { "ok" }
    end
    return on_dormant(name, change_dormant, log) or { "ok" }
  end)
  if reply[1] == "ok" then
    rooms.commit()
  end
  return reply
end
