package rooms

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/usher-rooms/usher/internal/rooms/roomscan"
	"github.com/usher-rooms/usher/internal/store"
	"github.com/usher-rooms/usher/internal/wire/limits"
	"github.com/usher-rooms/usher/registry/api"
)

var (
	drainRoomScript  = store.NewDurableScript("rooms/drain_room")
	drainFleetScript = store.NewDurableScript("rooms/drain_fleet")
	countRoomsScript = store.NewScript("rooms/count_rooms")
)

// undo stands in a drain script's arguments in place of the time until closing.
const undo = "undo"

func closesIn(ms *int64) (string, error) {
	if ms == nil {
		return "", nil
	}
	return strconv.FormatInt(*ms, 10), limits.Field("closes_in_ms", limits.CheckRange(*ms, 0, limits.MaxDurationMS))
}

// changed reads the reply of a drain script.
func changed(reply store.Reply, err error) (bool, error) {
	return err == nil && reply.String(0) != "unchanged", err
}

// DrainRoom stops new players from being placed in a room. It replaces an earlier drain of the room.
func (r *Registry) DrainRoom(ctx context.Context, fleet Fleet, room string, drain api.RoomDrain) error {
	when, err := closesIn(drain.ClosesInMS)
	if err == nil {
		err = r.onRoom(ctx, drainRoomScript, fleet, room, when)
	}
	if err == nil {
		r.reaper.Wake(fleet)
	}
	return err
}

// UndrainRoom undoes [Registry.DrainRoom], and reports whether the room had a drain of its own.
func (r *Registry) UndrainRoom(ctx context.Context, fleet Fleet, room string) (bool, error) {
	return changed(r.askRoom(ctx, drainRoomScript, fleet, room, undo))
}

// DrainFleet drains the rooms that match, also later ones, until it is undone or its deadline passes.
// It counts those that match now, so that a misspelt filter shows.
func (r *Registry) DrainFleet(ctx context.Context, fleet Fleet, drain api.FleetDrain) (api.Drained, error) {
	when, err := closesIn(drain.ClosesInMS)
	if err != nil {
		return api.Drained{}, err
	}
	rooms, err := r.countMatching(ctx, fleet, drain)
	if err == nil {
		_, err = r.drainFleet(ctx, fleet, drain, when)
	}
	return api.Drained{Rooms: rooms}, err
}

// UndrainFleet undoes the fleet's drain with the same filters, or all of them when none is set. It
// reports whether such a drain was in force.
func (r *Registry) UndrainFleet(ctx context.Context, fleet Fleet, drain api.FleetDrain) (bool, error) {
	return changed(r.drainFleet(ctx, fleet, drain, undo))
}

func checkDrain(fleet Fleet, drain api.FleetDrain) error {
	return cmp.Or(
		fleet.Check(),
		limits.Field("instance", limits.CheckText(drain.Instance)),
		limits.Field("region", limits.Optional(limits.CheckName, drain.Region)),
		limits.Field("version", limits.CheckVersion(drain.Version)),
	)
}

func (r *Registry) countMatching(ctx context.Context, fleet Fleet, drain api.FleetDrain) (count int, err error) {
	if err := checkDrain(fleet, drain); err != nil {
		return 0, err
	}
	if drain.Region == "" && drain.Version == 0 {
		reply, err := r.store.Do(ctx, countRoomsScript, fleet, drain.Instance)
		return int(reply.Int(0)), err
	}
	for room, err := range roomscan.Rooms(ctx, r.store, fleet) {
		if err != nil {
			return 0, err
		}
		if (drain.Instance == "" || room.Instance == drain.Instance) && (drain.Region == "" || room.Region == drain.Region) &&
			(drain.Version == 0 || room.Version != nil && *room.Version == drain.Version) {
			count++
		}
	}
	return count, nil
}

func (r *Registry) drainFleet(ctx context.Context, fleet Fleet, drain api.FleetDrain, when string) (store.Reply, error) {
	if err := checkDrain(fleet, drain); err != nil {
		return nil, err
	}
	version := strings.TrimPrefix(strconv.Itoa(drain.Version), "0")
	var words []string
	for _, part := range [][2]string{{"instance %s", drain.Instance}, {"region %s", drain.Region}, {"version %s", version}, {"closes in %s ms", strings.TrimPrefix(when, undo)}} {
		if part[1] != "" {
			words = append(words, fmt.Sprintf(part[0], part[1]))
		}
	}
	reply, err := r.store.Do(ctx, drainFleetScript, fleet, r.store.Operation(drainFleetScript, drain, when), r.store.Caller.Actor,
		drain.Instance, drain.Region, version, when, limits.Drains, strings.Join(words, ", "))
	if err == nil {
		r.review(ctx, fleet)
	}
	return reply, err
}

// review brings a change of a fleet's timers or drains to its rooms, and to its reaper.
func (r *Registry) review(ctx context.Context, fleet Fleet) {
	r.store.Review(ctx, fleet)
	r.reaper.Wake(fleet)
}
