-- Takes some of a backup's keys, machines and named builds. Those that are there already stay as they
-- are, but that a machine takes on its drain.
--
-- Request  entries (internal/server/backup/kinds.go), and the most of each kind
-- Reply    nothing; or too_many_keys, too_many_machines, invalid_request
-- Twice    the second run finds each entry there
local builds = require("hathora.lib.named_builds")
local format = require("lib.format")
local global = require("lib.global_keys")
local machines = require("hosting.lib.machines")
local memory = require("lib.memory")
local operation = require("lib.operation")
local writes = require("lib.writes")

local HOUR_MS = 3600000

-- Each of these reports whether its entry is new.
local function add_key(ctx, hash, description)
  local id = cjson.decode(description).id
  local descriptions, hashes = ctx.hashes[global.api_keys], ctx.hashes[global.api_key_ids]
  local is_pending = descriptions[hash] or hashes[id]
  if is_pending or redis.call("HEXISTS", global.api_keys, hash) + redis.call("HEXISTS", global.api_key_ids, id) > 0 then
    return false
  end
  descriptions[hash], hashes[id] = description, hash
  return true
end

local function add_machine(ctx, stored)
  local machine = cjson.decode(stored)
  local known = machines.get(ctx, machine.id)
  if known then
    known.drained = known.drained or machine.drained
    machines.save(ctx, known)
    return false
  end
  -- A machine is forgotten after a day of silence, and a drain must outlast an old backup.
  machine.heard = math.min(ctx.now, math.max(machine.heard, machine.drained and ctx.now - HOUR_MS or 0))
  machines.save(ctx, machine)
  return true
end

local function add_build(ctx, stored)
  local build = cjson.decode(stored)
  if builds.get(ctx, build.env, build.id) then
    return false
  end
  builds.put(ctx, build.env, build.id, build)
  return true
end

local KINDS = {
  key = { add = add_key, hash = global.api_keys, code = "too_many_keys", name = "keys" },
  machine = { add = add_machine, hash = global.machines, code = "too_many_machines", name = "machines" },
  build = { add = add_build, hash = global.builds, code = "invalid_request", name = "named builds" },
}

-- Only the last entry may show that there are too many, so this flushes by itself, and a refusal writes nothing.
return operation.read_global(function(ctx, request)
  if memory.refusal(ctx) then
    return memory.refusal(ctx)
  end
  local added = {}
  for _, entry in ipairs(request.entries) do
    local kind, most = KINDS[entry[1]], request.most[entry[1]]
    if kind.add(ctx, unpack(entry, 2)) then
      added[kind] = (added[kind] or 0) + 1
      if redis.call("HLEN", kind.hash) + added[kind] > most then
        return { kind.code, "with the backup's, there would be more than " .. most .. " " .. kind.name }
      end
    end
  end
  format.write_global(ctx)
  writes.flush(ctx)
end)
