-- Redeems each ticket of a batch.
--
-- ARGV   for each ticket: operation (lib/expiring.lua), room name, player, and from the ticket its
--        secret, its deadline and when its room was created; "" for those of an unreadable ticket;
--        and the process whose key asks, or ""
-- Reply  for each ticket: "ok", the room's config, and if the seat has either, its team and data; or room_not_found,
--        forbidden, ticket_invalid, ticket_expired, ticket_used, removed_from_room, room_closed or idempotency_mismatch
-- Twice  the second run finds that it redeemed the ticket itself, and answers as the first
local context = require("lib.context")
local deadlines = require("rooms.lib.deadlines")
local dormant = require("hosting.lib.dormant")
local expiring = require("lib.expiring")
local holds = require("seats.lib.holds")
local kicks = require("seats.lib.kicks")
local meta = require("lib.meta")
local rooms = require("rooms.lib.rooms")
local roster = require("rooms.lib.roster")
local seat_data = require("seats.lib.seat_data")
local teams = require("seats.lib.teams")

local INVALID = { "ticket_invalid", "this is not a ticket of this room, or its seat was given up" }

local function admitted(ctx, room, player)
  if not room.state then
    return { "ok", "" }
  end
  local config = room.state.hosted and dormant.config(ctx, room.name) or ""
  local team, data = teams.of_player(room, player), seat_data.get(ctx, room, player)
  return (team or data) and { "ok", config, team or "", data or "" } or { "ok", config }
end

local SIZE = 7

local function admit(ctx, ticket)
  local operation, name, player, secret, deadline, created, process = unpack(ARGV, ticket.at, ticket.at + SIZE - 1)
  local room = deadlines.open(ctx, name)
  if not room then
    local suspended = ctx.meta.hosting and select(2, dormant.open(ctx, name)) == "suspended"
    return suspended and { "room_closed", "the room is suspended" } or rooms.not_found(name)
  elseif process ~= "" and room.instance ~= process then
    return { "forbidden", "this key is a process's, and room " .. name .. " is not in that process" }
  elseif room.created ~= created then
    return INVALID
  end
  local seat, hold = roster.seat(ctx, room, player)
  local genuine = hold and hold.token == secret .. deadline
  -- In a hosted room a seat's clock may start late or never, and its ticket lasts as long as it does.
  local hosted = room.state and room.state.hosted
  if seat == "removed" then
    return { "removed_from_room", "the player was removed from this room" }
  elseif room.availability == "session_closing" then
    return { "room_closed", "the room is closing" }
  elseif genuine and hold.used ~= "" then
    return hold.used == operation and admitted(ctx, room, player) or { "ticket_used", "the ticket was redeemed before" }
  elseif tonumber(deadline) <= ctx.now and not (hosted and genuine) then
    return { "ticket_expired", "the ticket has expired; reserve again" }
  elseif not genuine then
    return INVALID
  end
  local keeps_deadline = hold.seat == "connected" or hold.deadline == holds.NEVER
  holds.set(ctx, room, player, hold, {
    seat = seat == "connected" and hold.seat or "admitted",
    deadline = keeps_deadline and hold.deadline or ctx.now + ctx.settings.admit_ms,
    token = hold.token,
    used = operation,
    reservation = hold.reservation,
  })
  -- A kick voids the player's ticket, so this one is later.
  if room.state then
    kicks.set(room, player, nil)
  end
  rooms.update(ctx, room)
  return admitted(ctx, room, player)
end

local ctx, tickets = context.of_fleet(), {}
for at = context.FIRST_ARGUMENT, #ARGV, SIZE do
  tickets[#tickets + 1] = { operation = ARGV[at], at = at, outcome_id = false }
end
local replies = expiring.each_once(ctx, tickets, admit)
meta.commit(ctx)
return replies
