-- The keys that belong to no fleet. Go reads this list to build KEYS, so it is the only one.
local format = require("lib.format")

format.check(redis.call("GET", KEYS[1]))

return {
  format = KEYS[1], -- string: the version of this layout
  fleets = KEYS[2], -- sorted set, read by lexical range: "env/fleet"
  envs = KEYS[3], -- hash: environment -> number of fleets
  api_keys = KEYS[4], -- hash: SHA-256 of a key -> its description as JSON
  api_key_ids = KEYS[5], -- hash: id of a key -> its SHA-256
  kept = KEYS[6], -- hash: outcomes of operations (lib/kept.lua)
  kept_until = KEYS[7], -- sorted set: the same, by deadline
  audit = KEYS[8], -- stream: what was done to keys and machines, and fleets that were deleted
  machines = KEYS[9], -- hash: machine -> record (hosting/lib/machines.lua)
  machine_index = KEYS[10], -- sorted set, read by lexical range: their indexes, and orders for logs
  builds = KEYS[11], -- hash: "env/id" -> record (hathora/lib/named_builds.lua)
  merged_audit = KEYS[12], -- stream: the audit log to be, while an import runs (import_audit.lua)
}
