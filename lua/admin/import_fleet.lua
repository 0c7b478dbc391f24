-- Takes some entries of a backup into a fleet that is new, or that the same backup began.
--
-- The fleet's hash has the backup's checksum in import, and until the import is finished import_until,
-- before which the reaper leaves the fleet alone.
--
-- Request  checksum; and entries (internal/server/backup/kinds.go), of which the last may be "finish", or none
--          to ask
-- Reply    found: "none", "unfinished" or "finished"; or fleet_exists
-- Twice    the second run finds each entry there
local audit = require("lib.audit")
local deployments = require("hosting.lib.deployments")
local drains = require("rooms.lib.drains")
local events = require("lib.events")
local expiring = require("lib.expiring")
local hosting = require("hosting.lib.hosting")
local import_records = require("admin.lib.import_records")
local keys = require("lib.keys")
local memory = require("lib.memory")
local meta = require("lib.meta")
local operation = require("lib.operation")
local signals = require("lib.signals")
local streams = require("lib.streams")
local writes = require("lib.writes")

local PATIENCE_MS = 3600000

-- What to do with each kind of entry.
local take = {
  text = hosting.put_text,
  room = import_records.room,
  lobby = import_records.lobby,
  process = import_records.process,
}

function take.fleet(ctx)
  meta.adopt(ctx, 1)
end

function take.layout(ctx, version)
  meta.adopt(ctx, tonumber(version))
end

function take.setting(ctx, name, value)
  meta.set(ctx, name, name == "last_version" and math.max(meta.number(ctx, name), tonumber(value)) or value)
end

function take.drain(ctx, filter, deadline)
  if not ctx.hashes[keys.drains][filter] and redis.call("HEXISTS", keys.drains, filter) == 0 then
    drains.set(ctx, filter, deadline)
    meta.set(ctx, "drains", meta.number(ctx, "drains") + 1)
  end
end

function take.deployment(ctx, stored, spec)
  local deployment = cjson.decode(stored)
  if not deployments.get(ctx, deployment.version) then
    deployments.add(ctx, deployment, spec)
    take.setting(ctx, "last_version", deployment.version)
    meta.set(ctx, "hosting", 1)
  end
end

local function is_new(ctx, stream, id)
  ctx.last_ids = ctx.last_ids or {}
  ctx.last_ids[stream] = ctx.last_ids[stream] or streams.last(stream)
  return streams.is_after(id, ctx.last_ids[stream])
end

function take.audit(ctx, id, ...)
  local entry = { ... }
  if is_new(ctx, keys.audit, id) then
    writes.later(ctx, function()
      redis.call("XADD", keys.audit, id, unpack(entry))
    end)
  end
end

function take.event(ctx, id, ...)
  if is_new(ctx, keys.events, id) then
    events.restore(ctx, id, { ... })
  end
end

function take.session(ctx, id, deadline, value)
  if tonumber(deadline) > ctx.now then
    expiring.put(ctx, id, value, tonumber(deadline) - ctx.now)
  end
end

function take.finish(ctx)
  meta.set(ctx, "import_until", nil)
  audit.add(ctx, "fleet.import", "")
  signals.fleet(ctx)
end

return operation.write(function(ctx, request)
  local found = not ctx.exists and "none" or ctx.meta.import_until and "unfinished" or "finished"
  if ctx.exists and ctx.meta.import ~= request.checksum then
    return { "fleet_exists", "the fleet was made while the import ran" }
  elseif memory.refusal(ctx) then
    return memory.refusal(ctx)
  elseif found == "finished" or not request.entries then
    return { found = found }
  elseif found == "none" and request.entries[1][1] ~= "fleet" then
    return { "not_found", "the fleet went while the import ran" }
  end
  meta.set(ctx, "import", request.checksum)
  meta.set(ctx, "import_until", ctx.now + PATIENCE_MS)
  for _, entry in ipairs(request.entries) do
    take[entry[1]](ctx, unpack(entry, 2))
  end
  -- Nothing could report here so far. That counts as an outage, after which removal waits a full window.
  meta.set(ctx, "alive_until", 1)
  return { found = found }
end)
