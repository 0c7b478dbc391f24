-- Has a process stopped. Its rooms fare as after a crash.
--
-- KEYS   the fleet's keys (lib/keys.lua)
-- ARGV   actor, the process's id
-- Reply  "ok"; or not_found
-- Twice  the second run finds it stopping, and writes no second audit entry
local args = require("lib.args")
local audit = require("lib.audit")
local keys = require("lib.keys")
local lifecycle = require("hosting.lib.lifecycle")
local processes = require("hosting.lib.processes")
local rooms = require("rooms.lib.rooms")

local actor, id = args.take(2)
local p = lifecycle.open(id)
if not p then
  return lifecycle.NOT_FOUND
elseif processes.is_up(p) or p.revivable then
  p.revivable = nil
  lifecycle.stop(p, "operator")
  processes.save(p)
  audit(keys.audit, actor, "process.stop", id)
end
rooms.commit()
return { "ok" }
