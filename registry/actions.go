package registry

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/usher-rooms/usher/internal/limits"
	"github.com/usher-rooms/usher/internal/store"
	"github.com/usher-rooms/usher/registry/api"
)

var (
	deleteRoomScript   = store.NewDurableScript("delete_room")
	removePlayerScript = store.NewDurableScript("remove_player")
	drainRoomScript    = store.NewDurableScript("drain_room")
	drainFleetScript   = store.NewDurableScript("drain_fleet")
)

// onRoom runs a script that is built on lua/lib/on_room.lua.
func (r *Registry) onRoom(ctx context.Context, script *store.Script, fleet Fleet, room string, own ...any) error {
	target, err := fleet.checkRoom(room)
	if err == nil {
		_, err = r.store.Do(ctx, script, target, append([]any{store.Operation(ctx, script, room, own), store.CallerOf(ctx).Actor, room}, own...)...)
	}
	return err
}

// DeleteRoom voids a room's holds and tells its server to close it. The room is
// session_closing until the server confirms or goes silent. One that is stale or
// suspended, or is hosted with no server to confirm, goes at once.
func (r *Registry) DeleteRoom(ctx context.Context, fleet Fleet, room string) error {
	return r.onRoom(ctx, deleteRoomScript, fleet, room)
}

// RemovePlayer has a player kicked, and refused for as long as the room lives.
func (r *Registry) RemovePlayer(ctx context.Context, fleet Fleet, room, player string) error {
	if err := limits.CheckID(player); err != nil {
		return limits.Field("player", err)
	}
	return r.onRoom(ctx, removePlayerScript, fleet, room, player, limits.Removals)
}

// undo stands in a drain script's arguments in place of the time until closing.
const undo = "undo"

func closesIn(ms *int64) (string, error) {
	if ms == nil {
		return "", nil
	}
	return strconv.FormatInt(*ms, 10), limits.Field("closes_in_ms", limits.CheckRange(*ms, 0, limits.MaxDurationMS))
}

// DrainRoom stops new players from being placed in a room. It replaces an earlier drain of the room.
func (r *Registry) DrainRoom(ctx context.Context, fleet Fleet, room string, drain api.RoomDrain) error {
	when, err := closesIn(drain.ClosesInMS)
	if err == nil {
		err = r.onRoom(ctx, drainRoomScript, fleet, room, when)
	}
	if err == nil {
		r.reaper.Wake(store.Fleet(fleet))
	}
	return err
}

// UndrainRoom undoes [Registry.DrainRoom].
func (r *Registry) UndrainRoom(ctx context.Context, fleet Fleet, room string) error {
	return r.onRoom(ctx, drainRoomScript, fleet, room, undo)
}

// DrainFleet drains the rooms that match, also later ones, until it is undone or its deadline passes.
func (r *Registry) DrainFleet(ctx context.Context, fleet Fleet, drain api.FleetDrain) error {
	when, err := closesIn(drain.ClosesInMS)
	if err != nil {
		return err
	}
	return r.drainFleet(ctx, fleet, drain, when)
}

// UndrainFleet undoes the fleet's drain with the same filters, or all of them when none is set.
func (r *Registry) UndrainFleet(ctx context.Context, fleet Fleet, drain api.FleetDrain) error {
	return r.drainFleet(ctx, fleet, drain, undo)
}

func (r *Registry) drainFleet(ctx context.Context, fleet Fleet, drain api.FleetDrain, when string) error {
	target, err := fleet.check()
	if err := cmp.Or(
		err,
		limits.Field("instance", limits.CheckText(drain.Instance)),
		limits.Field("region", limits.Optional(limits.CheckName, drain.Region)),
		limits.Field("version", limits.CheckVersion(drain.Version)),
	); err != nil {
		return err
	}
	version := strings.TrimPrefix(strconv.Itoa(drain.Version), "0")
	var words []string
	for _, part := range [][2]string{{"instance %s", drain.Instance}, {"region %s", drain.Region}, {"version %s", version}, {"closes in %s ms", strings.TrimPrefix(when, undo)}} {
		if part[1] != "" {
			words = append(words, fmt.Sprintf(part[0], part[1]))
		}
	}
	if _, err := r.store.Do(ctx, drainFleetScript, target, store.Operation(ctx, drainFleetScript, drain, when), store.CallerOf(ctx).Actor,
		drain.Instance, drain.Region, version, when, limits.Drains, strings.Join(words, ", ")); err != nil {
		return err
	}
	r.review(ctx, target)
	return nil
}

// review brings a change of a fleet's timers or drains to its rooms, and to its reaper.
func (r *Registry) review(ctx context.Context, fleet store.Fleet) {
	r.store.Review(ctx, fleet)
	r.reaper.Wake(fleet)
}
