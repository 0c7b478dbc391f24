-- The keys that belong to no fleet, beside the three that lib/keys.lua names.
local global = {}

global.format = KEY -- string: the version of this layout
global.fleets = KEY -- sorted set, read by lexical range: "env/fleet"
global.envs = KEY -- hash: environment -> number of fleets
global.api_keys = KEY -- hash: SHA-256 of a key -> its description as JSON
global.api_key_ids = KEY -- hash: id of a key -> its SHA-256
global.key_uses = KEY -- hash: id of a key or session -> when it was last used
global.sessions = KEY -- hash: id of a person's session -> its description as JSON (admin/lib/sessions.lua)
global.sessions_until = KEY -- sorted set: the same, by their end
global.past_fleets = KEY -- sorted set: "env/fleet" of those whose audit log has outlasted them, by time
global.machines = KEY -- hash: machine -> record (hosting/lib/machines.lua)
global.machine_index = KEY -- sorted set, read by lexical range: their indexes, and orders for logs
global.builds = KEY -- hash: "env/id" -> record (hathora/lib/named_builds.lua)
global.merged_audit = KEY -- stream: the audit log to be, while an import runs (import_audit.lua)

return global
