package rooms

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/usher-rooms/usher/internal/rooms/record"
	"github.com/usher-rooms/usher/internal/store"
	"github.com/usher-rooms/usher/internal/wire/endpoint"
	"github.com/usher-rooms/usher/internal/wire/lenient"
	"github.com/usher-rooms/usher/internal/wire/limits"
	"github.com/usher-rooms/usher/registry/api"
)

var (
	getFleet    = store.NewScript[fleetView]("admin/get_fleet")
	updateFleet = store.NewScript[fleetView]("admin/update_fleet", store.Durable)
	deleteFleet = store.NewScript[struct{ WaitsFor string }]("admin/delete_fleet", store.Durable)
)

// The settings that are no numbers.
const webhook, playerEvents, publicList = "webhook", "player_events", "public_list"

// setting ties a number in a fleet's settings to its fields and its range.
// Defaults stand in lua/lib/settings.lua.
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
		{"lost_after_ms", &f.LostAfterMS, u.LostAfterMS, duration},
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

// fleetView is what lua/admin/lib/fleet_view.lua describes.
type fleetView struct {
	Now                                                             int64
	Rooms, StaleRooms, Players, Held, Suspended, Processes, Current int
	Settings                                                        map[string]int64
	PublicList                                                      *api.PublicList
	// Drains has each one's deadline by its filter.
	Drains  map[string]string
	Webhook *struct {
		URL     string
		Taken   int64
		Failure struct {
			Attempts int
			Since    int64
			Cause    string
			Paused   bool
		}
	}
}

func (v *fleetView) shown(fleet Fleet) api.Fleet {
	f := api.Fleet{
		Env: fleet.Env, Name: fleet.Name, Rooms: v.Rooms, StaleRooms: v.StaleRooms, Players: v.Players, Held: v.Held,
		SuspendedRooms: v.Suspended, Processes: v.Processes, Drains: []api.FleetDrain{},
		PlayerEvents: v.Settings[playerEvents] > 0, PublicList: v.PublicList,
	}
	if v.Current > 0 {
		f.Version = &v.Current
	}
	for _, s := range settingsOf(&f, &api.FleetUpdate{}) {
		*s.value = v.Settings[s.name]
	}
	for _, filter := range slices.Sorted(maps.Keys(v.Drains)) {
		f.Drains = append(f.Drains, record.FleetDrain(filter, v.Drains[filter], v.Now))
	}
	if hook := v.Webhook; hook != nil {
		f.Webhook = &api.Webhook{URL: endpoint.Shown(hook.URL)}
		if hook.Taken > 0 {
			f.WebhookDeliveredAt = &api.Time{Time: time.UnixMilli(hook.Taken).UTC()}
		}
		if failure := hook.Failure; failure.Attempts > 0 {
			since := api.Time{Time: time.UnixMilli(failure.Since).UTC()}
			f.WebhookFailure = &api.WebhookFailure{FirstFailedAt: since, Attempts: failure.Attempts, Error: failure.Cause, Paused: failure.Paused}
		}
	}
	return f
}

// Fleet returns a fleet's counts and settings, or not_found before its first write.
func (r *Registry) Fleet(ctx context.Context, fleet Fleet) (api.Fleet, error) {
	reply, err := getFleet.Run(ctx, r.store, fleet, nil)
	if err != nil {
		return api.Fleet{}, err
	}
	return reply.shown(fleet), nil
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
	changes, err := settingChanges(&update)
	if err != nil {
		return api.Fleet{}, err
	}
	reply, err := updateFleet.Run(ctx, r.store, fleet, store.Request{"changes": changes})
	if err != nil {
		return api.Fleet{}, err
	}
	r.review(ctx, fleet)
	return reply.shown(fleet), nil
}

// change gives a setting a value, or with none its default.
type change struct {
	Name  string `json:"name"`
	Value any    `json:"value,omitempty"`
}

func settingChanges(update *api.FleetUpdate) ([]change, error) {
	changes, settings := []change{}, settingsOf(&api.Fleet{}, update)
	for _, name := range update.Defaults {
		if name != webhook && name != playerEvents && name != publicList && !slices.ContainsFunc(settings, func(s setting) bool { return s.name == name }) {
			return nil, limits.Field("defaults", fmt.Errorf("%s is not a setting", limits.Quote(name)))
		} else if name != webhook || update.Webhook == nil {
			changes = append(changes, change{Name: name})
		}
	}
	if hook := update.Webhook; hook != nil {
		if err := cmp.Or(endpoint.Check(*hook), endpoint.CheckStrength(hook.Secret)); err != nil {
			return nil, err
		}
		changes = append(changes, change{webhook, map[string]string{"url": hook.URL, "secret": hook.Secret}})
	}
	if on := update.PlayerEvents; on != nil && *on {
		changes = append(changes, change{playerEvents, 1})
	} else if on != nil {
		changes = append(changes, change{Name: playerEvents})
	}
	if list := update.PublicList; list != nil {
		shown := api.PublicList{Attributes: append([]string{}, lenient.Filled(list.Attributes)...), Connect: list.Connect}
		if err := checkShown(shown.Attributes); err != nil {
			return nil, limits.Field(publicList+".attributes", err)
		}
		changes = append(changes, change{publicList, store.JSON(shown)})
	}
	for _, s := range settings {
		if s.update != nil {
			if err := s.check(*s.update); err != nil {
				return nil, limits.Field(s.name, err)
			}
			changes = append(changes, change{s.name, s.update})
		}
	}
	return changes, nil
}

func checkShown(keys []string) (err error) {
	if len(keys) > limits.Attributes {
		return fmt.Errorf("names more than %d", limits.Attributes)
	}
	for _, key := range keys {
		err = cmp.Or(err, limits.CheckText(key))
	}
	return err
}

// DeleteFleet deletes a fleet with its settings, deployments and events, once it has
// stopped its processes and its webhook has taken its events. One that has live or suspended rooms, or
// events for a webhook that fails, is refused with fleet_in_use. One that does not exist is no error.
func (r *Registry) DeleteFleet(ctx context.Context, fleet Fleet) error {
	const pause, patience = 50 * time.Millisecond, 8 * time.Second
	if _, err := r.Fleet(ctx, fleet); err == nil {
		if err := r.store.KeepAudit(ctx, fleet); err != nil {
			return err
		}
	} else if !errors.Is(err, api.ErrNotFound) {
		return err
	}
	for began := time.Now(); ; time.Sleep(pause) {
		switch reply, err := deleteFleet.Run(ctx, r.store, fleet, nil); {
		case err != nil:
			return err
		case reply.WaitsFor == "":
			return r.store.Unlist(ctx, fleet, true)
		case time.Since(began) > patience:
			return api.ErrUnavailable.Errorf("%s; delete it again in a while", reply.WaitsFor)
		}
	}
}
