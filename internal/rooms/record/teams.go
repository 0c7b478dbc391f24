package record

import (
	"maps"
	"slices"

	"github.com/goccy/go-json"

	"github.com/usher-rooms/usher/registry/api"
)

// Team is one of lua/seats/lib/teams.lua, less its counts.
type Team struct {
	Name       string `json:"name"`
	Capacity   int    `json:"capacity"`
	Spectators bool   `json:"spectators,omitempty"`
}

// Teams returns some that were checked, in order of name.
func Teams(teams map[string]api.Team) (list []Team) {
	for _, name := range slices.Sorted(maps.Keys(teams)) {
		list = append(list, Team{name, teams[name].Capacity, teams[name].Spectators})
	}
	return list
}

// ReportedTeams returns a report's teams, and the team of each player whom it lists under one.
func ReportedTeams(teams map[string]api.Team, members map[string]string) string {
	text, _ := json.Marshal(struct { // plain data
		Teams   []Team            `json:"teams"`
		Members map[string]string `json:"members,omitempty"`
	}{Teams(teams), members})
	return string(text)
}

type countedTeam struct {
	Name string `json:"name"`
	api.TeamSeats
}

func seatsOf(teams []countedTeam) map[string]api.TeamSeats {
	if len(teams) == 0 {
		return nil
	}
	seats := make(map[string]api.TeamSeats, len(teams))
	for _, team := range teams {
		seats[team.Name] = team.TeamSeats
	}
	return seats
}

func teamsOf(seats map[string]api.TeamSeats) map[string]api.Team {
	if len(seats) == 0 {
		return nil
	}
	teams := make(map[string]api.Team, len(seats))
	for name, team := range seats {
		teams[name] = api.Team{Capacity: team.Capacity, Spectators: team.Spectators}
	}
	return teams
}
