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

type changed struct{ Changed bool }

var (
	drainRoom  = store.NewScript[changed]("rooms/drain_room", store.Durable)
	drainFleet = store.NewScript[changed]("rooms/drain_fleet", store.Durable)
	countRooms = store.NewScript[struct{ Rooms int }]("rooms/count_rooms")
)

func checkClosesIn(ms *int64) error {
	if ms == nil {
		return nil
	}
	return limits.Field("closes_in_ms", limits.CheckRange(*ms, 0, limits.MaxDurationMS))
}

// DrainRoom stops new players from being placed in a room. It replaces an earlier drain of the room.
func (r *Registry) DrainRoom(ctx context.Context, fleet Fleet, room string, drain api.RoomDrain) error {
	if err := cmp.Or(checkClosesIn(drain.ClosesInMS), fleet.CheckRoom(room)); err != nil {
		return err
	}
	err := drainRoom.Do(ctx, r.store, fleet, store.Request{"room": room, "closes_in_ms": drain.ClosesInMS})
	if err == nil {
		r.reaper.Wake(fleet)
	}
	return err
}

// UndrainRoom undoes [Registry.DrainRoom], and reports whether the room had a drain of its own.
func (r *Registry) UndrainRoom(ctx context.Context, fleet Fleet, room string) (bool, error) {
	if err := fleet.CheckRoom(room); err != nil {
		return false, err
	}
	reply, err := drainRoom.Run(ctx, r.store, fleet, store.Request{"room": room, "undo": true})
	return reply.Changed, err
}

// DrainFleet drains the rooms that match, also later ones, until it is undone or its deadline passes.
// It counts those that match now, so that a misspelt filter shows.
func (r *Registry) DrainFleet(ctx context.Context, fleet Fleet, drain api.FleetDrain) (api.Drained, error) {
	if err := cmp.Or(checkClosesIn(drain.ClosesInMS), checkFilter(fleet, drain)); err != nil {
		return api.Drained{}, err
	}
	rooms, err := r.countMatching(ctx, fleet, drain)
	if err == nil {
		_, err = r.setDrain(ctx, fleet, drain, false)
	}
	return api.Drained{Rooms: rooms}, err
}

// UndrainFleet undoes the fleet's drain with the same filters, or all of them when none is set. It
// reports whether such a drain was in force.
func (r *Registry) UndrainFleet(ctx context.Context, fleet Fleet, drain api.FleetDrain) (bool, error) {
	if err := checkFilter(fleet, drain); err != nil {
		return false, err
	}
	drain.ClosesInMS = nil
	return r.setDrain(ctx, fleet, drain, true)
}

func checkFilter(fleet Fleet, drain api.FleetDrain) error {
	return cmp.Or(
		fleet.Check(),
		limits.Field("instance", limits.CheckText(drain.Instance)),
		limits.Field("region", limits.Optional(limits.CheckName, drain.Region)),
		limits.Field("version", limits.CheckVersion(drain.Version)),
	)
}

func (r *Registry) countMatching(ctx context.Context, fleet Fleet, drain api.FleetDrain) (count int, err error) {
	if drain.Region == "" && drain.Version == 0 {
		reply, err := countRooms.Run(ctx, r.store, fleet, store.Request{"instance": drain.Instance})
		return reply.Rooms, err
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

func (r *Registry) setDrain(ctx context.Context, fleet Fleet, drain api.FleetDrain, undo bool) (bool, error) {
	version := strings.TrimPrefix(strconv.Itoa(drain.Version), "0")
	var words []string
	for _, filter := range [][2]string{{"instance ", drain.Instance}, {"region ", drain.Region}, {"version ", version}} {
		if filter[1] != "" {
			words = append(words, filter[0]+filter[1])
		}
	}
	if drain.ClosesInMS != nil {
		words = append(words, fmt.Sprintf("closes in %d ms", *drain.ClosesInMS))
	}
	reply, err := drainFleet.Run(ctx, r.store, fleet, store.Request{
		"instance": drain.Instance, "region": drain.Region, "version": version, "words": strings.Join(words, ", "),
		"closes_in_ms": drain.ClosesInMS, "undo": undo, "most": limits.Drains,
	})
	if reply.Changed {
		r.review(ctx, fleet)
	}
	return reply.Changed, err
}

// review brings a change of a fleet's timers or drains to its rooms, and to its reaper.
func (r *Registry) review(ctx context.Context, fleet Fleet) {
	r.store.Review(ctx, fleet)
	r.reaper.Wake(fleet)
}
