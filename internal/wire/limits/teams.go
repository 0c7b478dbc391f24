package limits

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/usher-rooms/usher/registry/api"
)

// TeamCapacity checks a room's teams, and returns its capacity: the sum of the playing ones, which one that is given
// must equal unless it is 0. With an error, it also returns the field at fault.
func TeamCapacity(teams map[string]api.Team, capacity int) (sum int, field string, err error) {
	if len(teams) == 0 {
		return capacity, "", nil
	} else if len(teams) > Teams {
		return 0, "teams", fmt.Errorf("has more than %d teams", Teams)
	}
	all := 0
	for _, name := range slices.Sorted(maps.Keys(teams)) {
		team := teams[name]
		if err := CheckName(name); err != nil {
			return 0, "teams: a team's name", err
		} else if err := CheckRange(int64(team.Capacity), 0, Capacity); err != nil {
			return 0, "teams[" + Quote(name) + "].capacity", err
		}
		if all += team.Capacity; !team.Spectators {
			sum += team.Capacity
		}
	}
	if all == 0 || all > Capacity {
		return 0, "teams", fmt.Errorf("have %d seats together, and may have 1 to %d", all, Capacity)
	} else if cmp.Or(capacity, sum) != sum {
		return 0, "capacity", fmt.Errorf("is %d, and the playing teams have %d seats; make them agree, or leave it out", capacity, sum)
	}
	return sum, "", nil
}

// NewTeamCapacity is [TeamCapacity] for rooms that have no players yet. Its error is an invalid_request, whose field
// has a prefix.
func NewTeamCapacity(prefix string, teams map[string]api.Team, capacity int) (int, error) {
	for name, team := range teams {
		if slices.ContainsFunc(team.Players, func(player string) bool { return player != "" }) {
			return 0, api.ErrInvalidRequest.Errorf("%steams[%s].players: only a server's report lists them; reserve with team instead", prefix, Quote(name))
		}
	}
	sum, field, err := TeamCapacity(teams, capacity)
	return sum, Field(prefix+field, err)
}
