-- Drains a machine, or undoes that, if it is within the caller's reach. A later drain only adds to an earlier one.
--
-- Request  machine, the caller's reach, and unless it is undone, drain: perhaps stop_seats and closes_in_ms
-- Reply    changed, the drain, and fleets: each "env/fleet" that it may have processes of; or not_found or forbidden
-- Twice    the second run finds it so, and writes no second audit entry
local audit = require("lib.audit")
local machines = require("hosting.lib.machines")
local operation = require("lib.operation")

return operation.write_global(function(ctx, request)
  local machine, refusal = machines.get_within(ctx, request.machine, request.reach)
  if not machine then
    return refusal
  end
  local asked = request.drain
  local before = { drained = machine.drained, stops_seats = machine.stops_seats, closes_at = machine.closes_at }
  local closes_at = asked and asked.closes_in_ms and ctx.now + asked.closes_in_ms
  machine.drained = asked and true or nil
  machine.closes_at = asked and (closes_at and math.min(closes_at, before.closes_at or closes_at) or before.closes_at)
    or nil
  machine.stops_seats = asked and (asked.stop_seats or closes_at and true or before.stops_seats) or nil
  local changed = machine.drained ~= before.drained
    or machine.stops_seats ~= before.stops_seats
    or machine.closes_at ~= before.closes_at
  if changed then
    machines.save(ctx, machine)
    local detail = closes_at and "closes in " .. asked.closes_in_ms .. " ms"
      or machine.stops_seats and "stops seats"
      or ""
    local action = asked and "machine.drain" or "machine.undrain"
    audit.add(ctx, action, machine.id, "env", machine.env or "", "fleet", machine.fleet or "", "detail", detail)
  end
  return { changed = changed, drain = machines.drain_of(machine), fleets = machines.fleets(machine) }
end)
