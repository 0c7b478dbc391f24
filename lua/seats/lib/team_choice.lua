-- Chooses the one team that a whole party joins (seats/lib/teams.lua). A held seat may change its team, and no other
-- may.
--
-- party.teams has the names that it asks for, in order of preference, or is false. seats has each player's seat or
-- false, by position.
local availability = require("rooms.lib.availability")
local teams = require("seats.lib.teams")
local text = require("lib.text")

local team_choice = {}

local function refusal_by(party, room, seats, team)
  local joining, needed = 0, 0
  for i, player in ipairs(party.players) do
    local name = teams.of_player(room, player)
    if name and name ~= team.name and seats[i] ~= "held" then
      local place = "team " .. name .. " in room " .. room.name
      return { "player_in_match", "player " .. text.quote(player) .. " is on " .. place }
    elseif name ~= team.name then
      local has_a_seat_to_play = seats[i] and not (name and teams.named(room.state.teams, name).spectators)
      joining, needed = joining + 1, needed + (has_a_seat_to_play and 0 or 1)
    end
  end
  local refusal = availability.refusal(room, needed, team.spectators or party.allow_closed)
  if not refusal and (needed > team.free or joining > teams.space(room, team)) then
    local free = " has " .. team.free .. " free seats of " .. joining .. " needed"
    local whose = joining > teams.space(room, team) and "team " .. team.name .. " of room " or "room "
    return { "room_full", whose .. room.name .. free }
  end
  return refusal
end

-- Returns the teams to try for a party that names none: those that its players are on, and then the playing ones,
-- emptiest first. Only a party that comes back to its own seats in a named room stays among the spectators.
local function unnamed(party, room, needed)
  local list, rank = {}, {}
  for _, player in ipairs(party.players) do
    rank[teams.of_player(room, player) or ""] = -math.huge
  end
  for _, team in ipairs(room.state.teams) do
    if not team.spectators or rank[team.name] and needed == 0 and party.room ~= "" then
      rank[team.name] = rank[team.name] or -teams.space(room, team)
      local at = #list + 1
      while at > 1 and rank[list[at - 1].name] > rank[team.name] do
        list[at] = list[at - 1]
        at = at - 1
      end
      list[at] = team
    end
  end
  return list
end

local function named(party, room)
  local list = {}
  for _, name in ipairs(party.teams) do
    local team = teams.named(room.state and room.state.teams, name)
    if team then
      list[#list + 1] = team
    end
  end
  return list
end

local function has_member(party, room)
  for _, player in ipairs(party.players) do
    if teams.of_player(room, player) then
      return true
    end
  end
  return false
end

-- Sets party.team, or returns why no team takes the party. needed counts its players who have no seat.
function team_choice.refusal(party, room, seats, needed)
  if needed == 0 and not party.teams and not has_member(party, room) then
    return availability.refusal(room, 0)
  end
  local first
  for _, team in ipairs(party.teams and named(party, room) or unnamed(party, room, needed)) do
    local refusal = refusal_by(party, room, seats, team)
    if not refusal then
      party.team = team.name
      return nil
    end
    first = first or refusal
  end
  return first
    or party.teams and { "invalid_request", "team: room " .. room.name .. " has no team " .. party.teams[1] }
    or { "room_full", "room " .. room.name .. " has no playing team" }
end

return team_choice
