package report

import (
	"fmt"
	"maps"
	"slices"

	"github.com/usher-rooms/usher/internal/rooms/record"
	"github.com/usher-rooms/usher/internal/wire/lenient"
	"github.com/usher-rooms/usher/internal/wire/limits"
	"github.com/usher-rooms/usher/registry/api"
)

var teamFields = []string{"capacity", "spectators", "players", "spectator", "name"}

// sides is a report's teams. Its maps are nil while they are empty.
type sides struct {
	teams   map[string]api.Team
	members map[string]string
	// lists is set if a team has a list of players, even an empty one.
	lists bool
}

func (d *decoder) teams() sides {
	if d.fields[fieldTeams].LeftOut() {
		return sides{}
	}
	s := new(sides)
	d.note("teams", d.fields[fieldTeams].NamedEntries(func(key, value lenient.Value) error {
		name, err := key.ID()
		if err == nil && !value.Null() && len(s.teams) <= limits.Teams && d.err == nil {
			d.team(s, string(name), value)
		}
		return err
	}))
	return *s
}

func (d *decoder) team(s *sides, name string, object lenient.Value) {
	path := "teams[" + limits.Quote(name) + "]"
	d.note(path, object.WantObject())
	var fields [5]lenient.Value
	field, err := d.beat.sort(object, teamFields, fields[:], d.position)
	d.note(path+"."+field, err)
	capacity, flag, list := fields[0], fields[1], fields[2]
	if flag.LeftOut() {
		flag = fields[3]
	}
	if capacity.LeftOut() {
		d.note(path+".capacity", limits.ErrMissing)
	}
	spectators, err := flag.Bool()
	d.note(path+".spectators", err)
	team := api.Team{Capacity: d.number(path+".capacity", capacity, limits.Capacity), Spectators: spectators}
	if earlier, found := s.teams[name]; found && (earlier.Capacity != team.Capacity || earlier.Spectators != spectators) {
		d.note(path, lenient.ErrTwice)
	} else if s.teams == nil {
		s.teams = map[string]api.Team{}
	}
	s.teams[name], s.lists = team, s.lists || !list.LeftOut()

	roster, _ := d.roster(path+".players", list)
	for _, player := range record.Items(roster) {
		if other, found := s.members[player]; found && other != name {
			d.note(path+".players", fmt.Errorf("%s is on team %s too", limits.Quote(player), limits.Quote(other)))
		} else if s.members == nil {
			s.members = map[string]string{}
		}
		s.members[player] = name
	}
}

// roster returns a report's own list of players with those whom only a team lists, and its size.
func (s sides) roster(listed string) (string, int) {
	players, others := record.Items(listed), maps.Clone(s.members)
	for _, player := range players {
		delete(others, player)
	}
	return listed + record.List(slices.Sorted(maps.Keys(others))), len(players) + len(others)
}
