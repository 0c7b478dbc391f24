-- Finds a party a room that is not live yet: a suspended one that it asked for, or a new one.
--
-- party.hosting has the offer (hosting/lib/launch.lua); and with create, the plan of a room (hosting/lib/hosted.lua).
local assigning = require("hosting.lib.assigning")
local dormant = require("hosting.lib.dormant")
local seats = require("seats.lib.seats")
local text = require("lib.text")

local hosted_seats = {}

-- Returns the room; or nil and a reply; or nothing when this is not hosting's business.
function hosted_seats.find(ctx, party)
  local asked, status = nil, nil
  if party.room ~= "" then
    asked, status = dormant.open(ctx, party.room)
  end
  local offer, plan = party.hosting.offer or { session = "s" .. party.id }, party.hosting.plan
  if status == "suspended" then
    local refusal = seats.refusal(ctx, party, asked)
    if refusal then
      return nil, refusal
    end
    return assigning.wake(ctx, asked, offer)
  elseif not plan then
    return nil
  end
  plan.seats, plan.party_teams = #party.players, party.teams
  local room, reply = assigning.create(ctx, plan, text.split(party.regions, text.ITEM), offer)
  if room then
    -- It has the seats, so this only chooses the team.
    seats.refusal(ctx, party, room)
  end
  return room, reply
end

return hosted_seats
