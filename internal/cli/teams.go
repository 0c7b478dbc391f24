package cli

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/usher-rooms/usher/internal/wire/limits"
	"github.com/usher-rooms/usher/registry/api"
)

// teamFlags leave their target nil unless one is given.
func teamFlags(flags *pflag.FlagSet, teams *map[string]api.Team) {
	add := func(spectators bool) func(string) error {
		return func(pair string) error {
			name, seats, _ := strings.Cut(pair, "=")
			capacity, err := parseCount(seats)
			if err != nil {
				return errors.New("it is not NAME=SEATS, such as red=5")
			} else if _, found := (*teams)[name]; found {
				return errors.New("that team is given twice")
			} else if *teams == nil {
				*teams = map[string]api.Team{}
			}
			(*teams)[name] = api.Team{Capacity: capacity, Spectators: spectators}
			return limits.CheckName(name)
		}
	}
	flags.Func("team", "a playing team, as `NAME=SEATS`; may be repeated", add(false))
	flags.Func("spectators", "a team of spectators, as `NAME=SEATS`; may be repeated", add(true))
}

func printTeams(t *table, teams map[string]api.TeamSeats) {
	for _, name := range slices.Sorted(maps.Keys(teams)) {
		team, kind := teams[name], "Team"
		if team.Spectators {
			kind = "Spectators"
		}
		t.row(kind, fmt.Sprintf("%s: %d of %d taken, %d held, %d free", name, team.Players, team.Capacity, team.Held, team.Free))
	}
}
