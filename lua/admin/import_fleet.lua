-- Takes some entries of a backup into a fleet that is new, or that the same backup began.
--
-- The fleet's hash has the backup's checksum in import, and until the import is finished import_until,
-- before which the reaper leaves the fleet alone.
--
-- KEYS   the fleet's keys (lib/keys.lua)
-- ARGV   the checksum, then entries (admin/lib/entries.lua); or "finish", 1 and the actor; or nothing, to ask
-- Reply  "ok", and what it found: "none", "unfinished" or "finished"; or fleet_exists
-- Twice  the second run finds each entry there
local args = require("lib.args")
local audit = require("lib.audit")
local deployments = require("hosting.lib.deployments")
local drains = require("rooms.lib.drains")
local each_entry = require("admin.lib.entries")
local events = require("lib.events")
local fleet = require("lib.fleet")
local hosting = require("hosting.lib.hosting")
local kept = require("lib.fleet_kept")
local keys = require("lib.keys")
local memory = require("lib.memory")
local meta = require("lib.meta")
local rooms = require("rooms.lib.rooms")
local signals = require("lib.signals")
local streams = require("lib.streams")
local take = require("admin.lib.import_records")
local writes = require("lib.writes")

local PATIENCE_MS = 3600000

local checksum = args.take(1)
local found = not fleet.exists and "none" or fleet.meta.import_until and "unfinished" or "finished"
if fleet.exists and fleet.meta.import ~= checksum then
  return { "fleet_exists", "the fleet was made while the import ran" }
elseif memory.refusal() then
  return memory.refusal()
elseif found == "finished" or not args.more() then
  return { "ok", found }
elseif found == "none" and ARGV[args.FIRST + 1] ~= "fleet" then
  return { "not_found", "the fleet went while the import ran" }
end
meta.set("import", checksum)
meta.set("import_until", args.now + PATIENCE_MS)

function take.fleet()
  meta.adopt(1)
end

function take.layout(version)
  meta.adopt(tonumber(version))
end

function take.setting(name, value)
  meta.set(name, name == "last_version" and math.max(fleet.number(name), tonumber(value)) or value)
end

local known_drains = {}
function take.drain(filter, deadline)
  if not known_drains[filter] and redis.call("HEXISTS", keys.drains, filter) == 0 then
    known_drains[filter] = true
    drains.set(filter, deadline)
    meta.set("drains", fleet.number("drains") + 1)
  end
end

take.text = hosting.put_text

function take.deployment(stored, spec)
  local deployment = cjson.decode(stored)
  if not deployments.get(deployment.version) then
    deployments.add(deployment, spec)
    take.setting("last_version", deployment.version)
    meta.set("hosting", 1)
  end
end

local last = {}
local function is_new(stream, id)
  last[stream] = last[stream] or streams.last(stream)
  return streams.is_after(id, last[stream])
end

function take.audit(id, ...)
  local entry = { ... }
  if is_new(keys.audit, id) then
    writes.later(function()
      redis.call("XADD", keys.audit, id, unpack(entry))
    end)
  end
end

function take.event(id, ...)
  if is_new(keys.events, id) then
    events.restore(id, { ... })
  end
end

function take.session(id, deadline, value)
  if tonumber(deadline) > args.now then
    kept.put(id, value, tonumber(deadline) - args.now)
  end
end

function take.finish(actor)
  meta.set("import_until", nil)
  audit(keys.audit, actor, "fleet.import", "")
  signals.fleet()
end

each_entry(take)
-- Nothing could report here so far. That counts as an outage, after which removal waits a full window.
meta.set("alive_until", 1)
rooms.commit()
return { "ok", found }
