package rooms

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/usher-rooms/usher/internal/rooms/record"
	"github.com/usher-rooms/usher/internal/store"
	"github.com/usher-rooms/usher/internal/wire/limits"
	"github.com/usher-rooms/usher/registry/api"
)

var (
	getFleetScript    = store.NewScript("admin/get_fleet")
	updateFleetScript = store.NewDurableScript("admin/update_fleet")
	deleteFleetScript = store.NewDurableScript("admin/delete_fleet")
)

// setting ties a number in a fleet's settings to its fields and its range.
// Defaults stand in lua/lib/fleet.lua.
type setting struct {
	name   string
	value  *int64
	update *int64
	check  func(int64) error
}

func settingsOf(f *api.Fleet, u *api.FleetUpdate) []setting {
	duration, durationOrOff := limits.CheckDuration, limits.CheckDurationOrOff
	count := func(n int64) error { return limits.CheckRange(n, 0, math.MaxInt32) }
	return []setting{
		{"beat_interval_ms", &f.BeatIntervalMS, u.BeatIntervalMS, duration},
		{"stale_after_ms", &f.StaleAfterMS, u.StaleAfterMS, duration},
		{"remove_after_ms", &f.RemoveAfterMS, u.RemoveAfterMS, duration},
		{"hold_ms", &f.HoldMS, u.HoldMS, duration},
		{"admit_ms", &f.AdmitMS, u.AdmitMS, duration},
		{"reconnect_ms", &f.ReconnectMS, u.ReconnectMS, durationOrOff},
		{"room_lifetime_ms", &f.RoomLifetimeMS, u.RoomLifetimeMS, durationOrOff},
		{"drain_ms", &f.DrainMS, u.DrainMS, durationOrOff},
		{"empty_timeout_ms", &f.EmptyTimeoutMS, u.EmptyTimeoutMS, durationOrOff},
		{"suspended_ttl_ms", &f.SuspendedTTLMS, u.SuspendedTTLMS, durationOrOff},
		{"max_rooms", &f.MaxRooms, u.MaxRooms, count},
	}
}

func readFleet(fleet Fleet, reply store.Reply) api.Fleet {
	pairs := reply.Pairs()
	count := func(name string) int {
		n, _ := strconv.Atoi(pairs[name])
		return n
	}
	f := api.Fleet{
		Env: fleet.Env, Name: fleet.Name,
		Rooms: count("rooms"), StaleRooms: count("stale_rooms"), Players: count("players"), Held: count("held"),
		SuspendedRooms: count("suspended"), Processes: count("processes"), Drains: []api.FleetDrain{},
	}
	if current := count("current"); current > 0 {
		f.Version = &current
	}
	for _, s := range settingsOf(&f, &api.FleetUpdate{}) {
		*s.value, _ = strconv.ParseInt(pairs[s.name], 10, 64)
	}
	now, _ := strconv.ParseInt(pairs["now"], 10, 64)
	for _, name := range slices.Sorted(maps.Keys(pairs)) {
		if filter, isDrain := strings.CutPrefix(name, "drain "); isDrain {
			f.Drains = append(f.Drains, record.FleetDrain(filter, pairs[name], now))
		}
	}
	f.Webhook, f.WebhookFailure = readWebhook(pairs)
	return f
}

// Fleet returns a fleet's counts and settings, or not_found before its first write.
func (r *Registry) Fleet(ctx context.Context, fleet Fleet) (api.Fleet, error) {
	if err := fleet.Check(); err != nil {
		return api.Fleet{}, err
	}
	reply, err := r.store.Do(ctx, getFleetScript, fleet)
	if err != nil {
		return api.Fleet{}, err
	}
	return readFleet(fleet, reply), nil
}

// Fleets returns the fleets of an environment, or of all when env is "", in
// order of environment and name.
func (r *Registry) Fleets(ctx context.Context, env string) ([]api.Fleet, error) {
	if err := limits.Optional(limits.CheckName, env); err != nil {
		return nil, limits.Field("env", err)
	}
	var mu sync.Mutex
	fleets := []api.Fleet{}
	err := r.eachListed(ctx, env, func(ctx context.Context, listed Fleet) error {
		fleet, err := r.Fleet(ctx, listed)
		mu.Lock()
		defer mu.Unlock()
		if err == nil {
			fleets = append(fleets, fleet)
		} else if errors.Is(err, api.ErrNotFound) {
			return nil
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	slices.SortFunc(fleets, func(a, b api.Fleet) int { return cmp.Or(cmp.Compare(a.Env, b.Env), cmp.Compare(a.Name, b.Name)) })
	return fleets, nil
}

// UpdateFleet changes the settings that update names, and returns the fleet.
func (r *Registry) UpdateFleet(ctx context.Context, fleet Fleet, update api.FleetUpdate) (api.Fleet, error) {
	if err := fleet.Check(); err != nil {
		return api.Fleet{}, err
	}
	changes, err := settingChanges(&update)
	if err != nil {
		return api.Fleet{}, err
	}
	args := append([]any{r.store.Operation(updateFleetScript, changes), r.store.Caller.Actor}, changes...)
	reply, err := r.store.Do(ctx, updateFleetScript, fleet, args...)
	if err != nil {
		return api.Fleet{}, err
	}
	r.review(ctx, fleet)
	return readFleet(fleet, reply), nil
}

// settingChanges returns names and values in turn, with "" for a default.
func settingChanges(update *api.FleetUpdate) ([]any, error) {
	changes, err := webhookChange(update)
	if err != nil {
		return nil, err
	}
	settings := settingsOf(&api.Fleet{}, update)
	for _, name := range update.Defaults {
		if name == webhookSetting {
			continue
		}
		if !slices.ContainsFunc(settings, func(s setting) bool { return s.name == name }) {
			return nil, limits.Field("defaults", fmt.Errorf("%s is not a setting", limits.Quote(name)))
		}
		changes = append(changes, name, "")
	}
	for _, s := range settings {
		if s.update != nil {
			if err := s.check(*s.update); err != nil {
				return nil, limits.Field(s.name, err)
			}
			changes = append(changes, s.name, *s.update)
		}
	}
	return changes, nil
}

// DeleteFleet deletes a fleet with its settings, deployments, events and audit log, once it has
// stopped its processes and its webhook has taken its events. One that has live or suspended rooms, or
// events for a webhook that fails, is refused with fleet_in_use. One that does not exist is no error.
func (r *Registry) DeleteFleet(ctx context.Context, fleet Fleet) error {
	const pause, patience = 50 * time.Millisecond, 8 * time.Second
	err := fleet.Check()
	for began := time.Now(); err == nil; time.Sleep(pause) {
		var awaited store.Reply
		if awaited, err = r.store.Do(ctx, deleteFleetScript, fleet); err == nil && len(awaited) == 0 {
			return r.store.Unlist(ctx, fleet, r.store.Caller.Actor)
		} else if err == nil && time.Since(began) > patience {
			err = api.ErrUnavailable.Errorf("%s; delete it again in a while", awaited.String(0))
		}
	}
	return err
}
