-- Redeems each ticket of a batch.
--
-- KEYS   the fleet's keys (lib/keys.lua)
-- ARGV   for each ticket: operation (lib/kept.lua), room name, player, and from the ticket its
--        secret, its deadline and when its room was created; "" for those of an unreadable ticket
-- Reply  for each ticket: "ok"; or room_not_found, ticket_invalid, ticket_expired, ticket_used,
--        removed_from_room, room_closed or idempotency_mismatch
-- Twice  the second run finds that it redeemed the ticket itself, and answers as the first
local args = require("lib.args")
local deadlines = require("lib.deadlines")
local fleet = require("lib.fleet")
local holds = require("lib.holds")
local kept = require("lib.fleet_kept")
local rooms = require("lib.rooms")
local roster = require("lib.roster")

local INVALID = { "ticket_invalid", "this is not a ticket of this room, or its seat was given up" }

local function admit(operation, name, player, secret, deadline, created)
  local room = deadlines.open(name)
  if not room then
    return rooms.not_found(name)
  elseif room.created ~= created then
    return INVALID
  end
  local seat, hold = roster.seat(room, player)
  local genuine = hold and hold.token == secret .. deadline
  if seat == "removed" then
    return { "removed_from_room", "the player was removed from this room" }
  elseif room.placement == "session_closing" then
    return { "room_closed", "the room is closing" }
  elseif genuine and hold.used ~= "" then
    return hold.used == operation and { "ok" } or { "ticket_used", "the ticket was redeemed before" }
  elseif tonumber(deadline) <= args.now then
    return { "ticket_expired", "the ticket has expired; reserve again" }
  elseif not genuine then
    return INVALID
  end
  local listed_first = hold.seat == "connected"
  holds.set(room, player, hold, {
    seat = seat == "connected" and hold.seat or "admitted",
    deadline = listed_first and hold.deadline or args.now + fleet.settings.admit_ms,
    token = hold.token,
    used = operation,
    reservation = hold.reservation,
  })
  rooms.update(room)
  return { "ok" }
end

local replies = {}
while args.more() do
  local operation, name, player, secret, deadline, created = args.take(6)
  replies[#replies + 1] = kept.once_if_keyed(operation, admit, operation, name, player, secret, deadline, created)
end
rooms.commit()
return replies
