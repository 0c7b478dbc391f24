-- A fleet's keys. A script is given those that it uses: the linker puts its place in KEYS for each KEY.
-- kept, kept_until and audit also exist among the global keys, and mean those in a global script.
local keys = {}

keys.meta = KEY -- hash: format, settings and totals (lib/meta.lua)
keys.rooms = KEY -- hash: room -> record (rooms/lib/record.lua)
keys.beats = KEY -- hash: a group, or a room alone -> its last beat (rooms/lib/beat_group.lua)
keys.fresh = KEY -- sorted set: the fields of beats that are fresh, by a time at or before their last beat
keys.stale = KEY -- sorted set: those of stale rooms, by their last beat
keys.due = KEY -- sorted set: rooms with a timer, by its deadline
keys.free_rooms = KEY -- sorted set, read by lexical range: the rooms of each bucket (seats/lib/free_index.lua)
keys.free_buckets = KEY -- sorted set, read by lexical range: the buckets with each attribute
keys.query_rooms = KEY -- sorted set, read by lexical range: free rooms by query (seats/lib/query_index.lua)
keys.free = KEY -- layout 1's index of free rooms, until upgrade_fleet.lua deletes it
keys.players = KEY -- hash: player -> one room (seats/lib/player_index.lua)
keys.more_players = KEY -- sorted set, read by lexical range: a player's other rooms
keys.removals = KEY -- sorted set, read by lexical range: who was removed from each room (seats/lib/removals.lua)
keys.seat_data = KEY -- hash: room and player -> what travels with the seat (seats/lib/seat_data.lua)
keys.commands = KEY -- sorted set, read by lexical range: the rooms that have commands (rooms/lib/command_feed.lua)
keys.instances = KEY -- hash: instance -> its rooms (rooms/lib/instances.lua)
keys.more_rooms = KEY -- sorted set, read by lexical range: those that did not fit there
keys.kept = KEY -- hash: expiring records (lib/expiring.lua)
keys.kept_until = KEY -- sorted set: the same, by deadline
keys.events = KEY -- stream (lib/events.lua)
keys.event_marks = KEY -- list: an event id for each MiB of events
keys.audit = KEY -- stream (lib/audit.lua)
keys.drains = KEY -- hash: filter -> deadline (rooms/lib/drains.lua)
keys.hosting = KEY -- hash: deployments, processes, dormant rooms and configs (hosting/lib/hosting.lua)
keys.hosting_index = KEY -- sorted set, read by lexical range: their indexes, and agents' orders
keys.hosting_due = KEY -- sorted set: processes, by when they are next judged

return keys
