-- Carries a machine's drain, or its undoing, to a page of the fleet's processes there. The machine's
-- reports do the same, but later.
--
-- KEYS   the fleet's keys (lib/keys.lua)
-- ARGV   machine, "drained" or "", cursor or ""
-- Reply  "ok" and the next cursor, or "" at the end
-- Twice  it answers the same
local args = require("lib.args")
local hosting = require("hosting.lib.hosting")
local meta = require("lib.meta")
local processes = require("hosting.lib.processes")
local signals = require("lib.signals")

local PAGE = 100

local machine, drained, cursor = args.take(3)
local ids = hosting.range("machine " .. machine .. " ", PAGE, cursor)
for _, id in ipairs(ids) do
  local p = processes.get(id)
  p.drained = drained ~= "" or nil
  processes.save(p)
  signals.fleet()
end
meta.commit()
return { "ok", ids[PAGE] or "" }
