package gameserver

import (
	"fmt"
	"maps"

	"github.com/usher-rooms/usher/internal/wire/limits"
	"github.com/usher-rooms/usher/registry/api"
)

// Teams returns a copy of the room's teams, without their players.
func (r *Room) Teams() map[string]api.Team {
	r.server.mu.Lock()
	defer r.server.mu.Unlock()
	return maps.Clone(r.options.Teams)
}

// SetTeams replaces the room's teams, and makes its capacity the sum of the playing ones. Players keep the teams that remain.
func (r *Room) SetTeams(teams map[string]api.Team) error {
	next := RoomOptions{Teams: teams}
	if err := next.completeTeams(); err != nil {
		return err
	}
	r.change(func() bool {
		differs := !maps.EqualFunc(r.options.Teams, next.Teams, func(a, b api.Team) bool { return a.Capacity == b.Capacity && a.Spectators == b.Spectators })
		if r.options.Teams = next.Teams; len(teams) > 0 {
			r.options.Capacity = next.Capacity
		}
		return differs
	})
	return nil
}

// Team returns the team that a player was admitted to or put on, or "".
func (r *Room) Team(player string) string {
	r.server.mu.Lock()
	defer r.server.mu.Unlock()
	return r.teams[player]
}

// SetTeam moves a player to a team, also one that is full. [Room.Admit] puts a player on the team of their seat.
func (r *Room) SetTeam(player, team string) {
	r.change(func() bool {
		_, listed := r.players[player]
		before := r.teams[player]
		r.teams[player] = team
		return listed && before != team
	})
}

// completeTeams checks the teams, makes them the room's own, and sets the capacity from them.
func (o *RoomOptions) completeTeams() error {
	capacity, field, err := limits.TeamCapacity(o.Teams, o.Capacity)
	if err != nil {
		return fmt.Errorf("gameserver: %s: %w", field, err)
	}
	o.Capacity, o.Teams = capacity, maps.Clone(o.Teams)
	for name, team := range o.Teams {
		o.Teams[name] = api.Team{Capacity: team.Capacity, Spectators: team.Spectators}
	}
	return nil
}

// reportedTeams lists each player under their team, so that a beat can rebuild the room. It needs the server's lock.
func (r *Room) reportedTeams(players []string) map[string]api.Team {
	teams := maps.Clone(r.options.Teams)
	for _, player := range players {
		if team, found := teams[r.teams[player]]; found {
			team.Players = append(team.Players, player)
			teams[r.teams[player]] = team
		}
	}
	return teams
}
