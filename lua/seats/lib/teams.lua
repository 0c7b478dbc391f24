-- A room's teams, and who is on which.
--
-- state.teams is a list in order of name. A team has name, capacity, spectators, and its counts: players, held and
-- free.
-- state.members has the team of each player with a seat. A player on no team takes only one of the room's seats, and a
-- spectator takes none of those.
local holds = require("seats.lib.holds")
local text = require("lib.text")

local teams = {}

local NOBODY = {}

function teams.of_player(room, player)
  return (room.state and room.state.members or NOBODY)[player]
end

function teams.named(list, name)
  for _, team in ipairs(list or NOBODY) do
    if team.name == name then
      return team
    end
  end
  return nil
end

-- Returns the capacity of a room that has these teams.
function teams.capacity(list)
  local sum = 0
  for _, team in ipairs(list) do
    sum = sum + (team.spectators and 0 or team.capacity)
  end
  return sum
end

-- Gives a room teams, as yet uncounted, or none. Its players keep the teams that it still has.
function teams.define(room, list)
  if list then
    room.state = room.state or {}
    room.state.teams = {}
    for i, team in ipairs(list) do
      local name, capacity, spectators = team.name, team.capacity, team.spectators
      room.state.teams[i] =
        { name = name, capacity = capacity, spectators = spectators, players = 0, held = 0, free = capacity }
    end
  elseif room.state then
    room.state.teams, room.state.members = nil, nil
  end
end

function teams.join(room, player, name)
  room.state.members = room.state.members or {}
  room.state.members[player] = name
end

-- Takes a report's teams and members, as JSON or "". A hosted room falls back on the teams that it was made with.
function teams.take(room, reported)
  reported = reported ~= "" and cjson.decode(reported) or NOBODY
  teams.define(room, reported.teams or room.state and room.state.hosted and room.state.hosted.teams)
  for player, name in pairs(reported.members or NOBODY) do
    teams.join(room, player, name)
  end
end

-- Returns how many more a team can take. A player whom the server counts and does not name could be on any team.
function teams.space(room, team)
  local unnamed = room.count ~= "" and text.numbers[room.count] - (text.numbers[room.connected] or 0) or 0
  return math.max(0, team.capacity - team.players - team.held - math.max(0, unnamed))
end

-- Counts each team's seats, and forgets the players who have none. Takes the numbers of all players and of all held
-- seats. Returns both less the spectators, and the room's free seats.
function teams.count(room, players, held)
  local state, by_name = room.state, {}
  for _, team in ipairs(state.teams) do
    team.players, team.held, by_name[team.name] = 0, 0, team
  end
  if state.members then
    local seats, members = holds.seats(room), nil
    for player, name in pairs(state.members) do
      local team, count = seats[player] and by_name[name], seats[player] == "held" and "held" or "players"
      if team then
        members = members or {}
        team[count], members[player] = team[count] + 1, name
      end
    end
    state.members = members
  end

  for _, team in ipairs(state.teams) do
    if team.spectators then
      players, held = players - team.players, held - team.held
    end
  end
  local free, on_teams = math.max(0, text.numbers[room.capacity] - players - held), 0
  for _, team in ipairs(state.teams) do
    team.free = teams.space(room, team)
    if not team.spectators then
      team.free, on_teams = math.min(team.free, free), on_teams + team.free
    end
  end
  return players, held, math.min(free, on_teams)
end

-- Returns the most that a field says of one team: of those wanted, or with none wanted, of the playing ones.
function teams.most(list, field, wanted)
  local most = 0
  for _, name in ipairs(wanted or NOBODY) do
    most = math.max(most, (teams.named(list, name) or NOBODY)[field] or 0)
  end
  for _, team in ipairs(not wanted and list or NOBODY) do
    most = team.spectators and most or math.max(most, team[field])
  end
  return most
end

return teams
