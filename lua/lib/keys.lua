-- A fleet's keys. Go reads this list to build KEYS, so it is the only one.
return {
  meta = KEYS[1], -- hash: format, settings and totals (lib/fleet.lua)
  rooms = KEYS[2], -- hash: room -> record (rooms/lib/record.lua)
  beats = KEYS[3], -- hash: a roll, or a room alone -> its last beat (rooms/lib/roll.lua)
  fresh = KEYS[4], -- sorted set: the fields of beats that are fresh, by a time at or before their last beat
  stale = KEYS[5], -- sorted set: those of stale rooms, by their last beat
  due = KEYS[6], -- sorted set: rooms with a timer, by its deadline
  free = KEYS[7], -- sorted set, read by lexical range (seats/lib/free_index.lua)
  players = KEYS[8], -- hash: player -> one room (seats/lib/player_index.lua)
  more_players = KEYS[9], -- sorted set, read by lexical range: a player's other rooms
  instances = KEYS[10], -- hash: instance -> number of rooms
  kept = KEYS[11], -- hash: ended sessions and outcomes of operations (lib/kept.lua)
  kept_until = KEYS[12], -- sorted set: the same, by deadline
  events = KEYS[13], -- stream (lib/events.lua)
  event_marks = KEYS[14], -- list: an event id for each MiB of events
  audit = KEYS[15], -- stream (lib/audit.lua)
  drains = KEYS[16], -- hash: filter -> deadline (rooms/lib/drains.lua)
  hosting = KEYS[17], -- hash: deployments, processes, dormant rooms and configs (hosting/lib/hosting.lua)
  hosting_index = KEYS[18], -- sorted set, read by lexical range: their indexes, and agents' orders
  hosting_due = KEYS[19], -- sorted set: processes, by when they are next judged
}
