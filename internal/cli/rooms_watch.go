package cli

import (
	"context"
	"errors"
	"maps"
	"reflect"
	"slices"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/usher-rooms/usher/internal/support/wait"
	"github.com/usher-rooms/usher/internal/wire/limits"
	"github.com/usher-rooms/usher/registry/api"
)

func watchRoomsCommand() *cobra.Command {
	// No change to a room moves it in this order, so none slips between two pages.
	q := api.RoomsQuery{Sort: "name"}
	var interval time.Duration
	cmd := &cobra.Command{
		Use:               "watch [FLEET/NAME]",
		Short:             "Write a line whenever a room appears, changes or goes",
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: completeFirst(roomIDs),
	}
	roomFilterFlags(cmd, &q)
	var filters []string
	cmd.Flags().VisitAll(func(flag *pflag.Flag) { filters = append(filters, flag.Name) })
	cmd.Flags().DurationVar(&interval, "interval", 2*time.Second, "look this often")
	scopeVariables(cmd.Flags(), "rooms")

	cmd.RunE = withRemote(func(ctx context.Context, r *remote, args []string) error {
		if interval < limits.MinDurationMS*time.Millisecond {
			return usagef("--interval must be %s or more", formatMS(limits.MinDurationMS))
		}
		if len(args) == 0 {
			return watch(ctx, r.output, interval, func() ([]api.Room, error) { return fetchRooms(ctx, r, q, 0) })
		}
		if slices.ContainsFunc(filters, cmd.Flags().Changed) {
			return usagef("give a room or filters, not both")
		}
		id, err := parseRoomID(args[0])
		if err != nil {
			return err
		}
		return watch(ctx, r.output, interval, func() ([]api.Room, error) {
			room, err := r.Room(ctx, id.fleet, id.name)
			if errors.Is(err, api.ErrRoomNotFound) {
				return nil, nil
			}
			return []api.Room{room}, err
		})
	})
	return cmd
}

// watch polls, because events do not tell of seats. Once it has had an answer, it outlasts an outage.
func watch(ctx context.Context, out *output, interval time.Duration, look func() ([]api.Room, error)) error {
	t := out.table(append([]string{"TIME", "CHANGE"}, roomColumns...)...)
	var known map[string]api.Room
	for away := false; out.err == nil; {
		rooms, err := look()
		switch {
		case ctx.Err() != nil:
			return nil //nolint:nilerr // an interrupt is how a watch ends
		case err == nil:
			var changes []roomChange
			changes, known = compareRooms(known, rooms)
			for _, c := range changes {
				out.json(c)
				t.row(append([]any{c.At.Format(time.TimeOnly), c.Change}, roomCells(c.Room)...)...)
			}
			t.flush()
		case known == nil || !isOutage(err):
			return err
		case !away:
			out.notef("Still watching, but %v", err)
		}
		away = err != nil
		wait.For(ctx, interval)
	}
	return nil
}

// roomChange is one line of a watch. A room that is gone is shown as it was last seen.
type roomChange struct {
	At     api.Time `json:"at"`
	Change string   `json:"change"`
	Room   api.Room `json:"room"`
}

func compareRooms(before map[string]api.Room, rooms []api.Room) (changes []roomChange, after map[string]api.Room) {
	now := api.Time{Time: time.Now()}
	after = make(map[string]api.Room, len(rooms))
	for _, room := range rooms {
		after[room.ID] = room
		if old, ok := before[room.ID]; !ok {
			changes = append(changes, roomChange{now, "seen", room})
		} else if !reflect.DeepEqual(essence(old), essence(room)) {
			changes = append(changes, roomChange{now, "changed", room})
		}
	}
	for _, id := range slices.Sorted(maps.Keys(before)) {
		if _, ok := after[id]; !ok {
			changes = append(changes, roomChange{now, "gone", before[id]})
		}
	}
	return changes, after
}

// essence leaves out what changes with the clock, or with other rooms.
func essence(room api.Room) api.Room {
	room.BeatAgeMS, room.InstanceRooms = 0, 0
	if room.Drain != nil {
		room.Drain = &api.Drain{Cause: room.Drain.Cause}
	}
	return room
}
