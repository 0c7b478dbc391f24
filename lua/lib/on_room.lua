-- The frame of an operation on one room, whose first arguments are the operation (lib/kept.lua), the
-- actor and the room's name.
local args = require("lib.args")
local audit = require("lib.audit")
local deadlines = require("lib.deadlines")
local kept = require("lib.fleet_kept")
local keys = require("lib.keys")
local rooms = require("lib.rooms")

-- Runs change(room, log) once, and returns its refusal or "ok". log(action, detail, player) writes
-- the audit entry.
return function(change)
  local operation, actor, name = args.take(3)
  local function log(action, detail, player)
    audit(keys.audit, actor, action, player and name .. "/" .. player or name, "detail", detail or "")
  end
  local reply = kept.once(operation, function()
    local room = deadlines.open(name)
    return not room and rooms.not_found(name) or change(room, log) or { "ok" }
  end)
  if reply[1] == "ok" then
    rooms.commit()
  end
  return reply
end
