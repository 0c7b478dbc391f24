-- Takes some of a backup's keys, machines and named builds. Those that are there already stay as they
-- are, but that a machine takes on its drain.
--
-- KEYS   the global keys (lib/global_keys.lua)
-- ARGV   the most keys, machines and builds, then entries (admin/lib/entries.lua)
-- Reply  "ok"; or too_many_keys, too_many_machines, invalid_request
-- Twice  the second run finds each entry there
local args = require("lib.args")
local builds = require("hathora.lib.named_builds")
local each_entry = require("admin.lib.entries")
local format = require("lib.format")
local keys = require("lib.global_keys")
local machines = require("hosting.lib.machines")
local memory = require("lib.memory")
local writes = require("lib.writes")

local HOUR_MS = 3600000

local most_keys, most_machines, most_builds = args.take(3)

local take, added = {}, {}
local descriptions, hashes = writes.hash(keys.api_keys), writes.hash(keys.api_key_ids)

-- Counts one more record in a hash, and returns the refusal if that is too many.
local function count(key, most, code, what)
  added[key] = (added[key] or 0) + 1
  if redis.call("HLEN", key) + added[key] > tonumber(most) then
    return { code, "with the backup's, there would be more than " .. most .. " " .. what }
  end
  return nil
end

local function has(pending, key, field)
  return pending[field] or redis.call("HEXISTS", key, field) == 1
end

function take.key(hash, description)
  local id = cjson.decode(description).id
  if has(descriptions, keys.api_keys, hash) or has(hashes, keys.api_key_ids, id) then
    return nil
  end
  descriptions[hash], hashes[id] = description, hash
  return count(keys.api_keys, most_keys, "too_many_keys", "keys")
end

function take.machine(stored)
  local machine = cjson.decode(stored)
  local known = machines.get(machine.id)
  if known then
    known.drained = known.drained or machine.drained
    machines.save(known)
    return nil
  end
  -- A machine is forgotten after a day of silence, and a drain must outlast an old backup.
  machine.heard = math.min(args.now, math.max(machine.heard, machine.drained and args.now - HOUR_MS or 0))
  machines.save(machine)
  return count(keys.machines, most_machines, "too_many_machines", "machines")
end

function take.build(stored)
  local build = cjson.decode(stored)
  if builds.get(build.env, build.id) then
    return nil
  end
  builds.put(build.env, build.id, build)
  return count(keys.builds, most_builds, "invalid_request", "named builds")
end

local refusal = memory.refusal() or each_entry(take)
if refusal then
  return refusal
end
writes.flush()
redis.call("SET", keys.format, format.VERSION)
return { "ok" }
