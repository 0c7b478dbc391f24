package loadtest

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/usher-rooms/usher/internal/loadtest/wire"
	"github.com/usher-rooms/usher/registry/api"
	"github.com/usher-rooms/usher/registry/client"
)

// callsAtOnce bounds the calls that prepare, check and clean up.
const callsAtOnce = 8

// environment is a run's own. All load is sent with keys that are confined to it.
type environment struct {
	Options
	name      string
	admin     *client.Client
	transport *http.Transport
	target    *wire.Target
	keys      map[api.Role]string
}

// findEnvironment tries the URL and the key, and picks a name that nothing uses. It changes nothing.
func findEnvironment(ctx context.Context, o Options) (e *environment, err error) {
	e = &environment{
		Options: o, name: "load-" + strings.ToLower(rand.Text()[:12]), keys: map[api.Role]string{},
		// Like the load, these calls take no proxy from the process's variables.
		transport: &http.Transport{TLSClientConfig: o.tls.Clone(), MaxIdleConnsPerHost: callsAtOnce},
	}
	defer e.transport.CloseIdleConnections()
	calls := &http.Client{Transport: e.transport, Timeout: 10 * time.Second}
	if e.admin, err = client.New(client.Options{URL: o.URL, Key: o.Key, Env: e.name, HTTPClient: calls}); err != nil {
		return nil, err
	}
	if e.target, err = wire.NewTarget(o.URL, o.tls, o.timeout); err != nil {
		return nil, err
	}
	if err := e.admin.Ready(ctx); err != nil {
		return nil, fmt.Errorf("no usher is ready at %s: %w", o.URL, err)
	}
	keys, err := e.admin.Keys(ctx)
	var fleets []api.Fleet
	if err == nil {
		fleets, err = e.admin.Fleets(ctx)
	}
	switch {
	case errors.Is(err, api.ErrForbidden):
		return nil, fmt.Errorf("a load test takes an admin key that is not confined to an environment: %w", err)
	case err != nil:
		return nil, err
	case len(fleets) > 0 || slices.ContainsFunc(keys, e.owns):
		return nil, fmt.Errorf("the random environment %s is in use; run again", e.name)
	}
	return e, nil
}

func (e *environment) owns(key api.Key) bool { return key.Env == e.name }

func fleetName(fleet int) string { return "fleet-" + strconv.Itoa(fleet) }

func (e *environment) path(fleet int) string {
	return "/v1/envs/" + e.name + "/fleets/" + fleetName(fleet)
}

// heads returns the head of a POST for each fleet.
func (e *environment) heads(route string, role api.Role) []wire.Head {
	heads := make([]wire.Head, e.Fleets)
	for fleet := range heads {
		heads[fleet] = e.target.Head("POST", e.path(fleet)+route, e.keys[role])
	}
	return heads
}

// each makes n calls, a few at a time, until one fails.
func each(ctx context.Context, n int, call func(i int) error) error {
	group, going := errgroup.WithContext(ctx)
	group.SetLimit(callsAtOnce)
	for i := 0; i < n && going.Err() == nil; i++ {
		group.Go(func() error { return call(i) })
	}
	return cmp.Or(group.Wait(), ctx.Err())
}

// create makes the keys and fleets. A write that has begun is not cancelled, or it could land after the clean-up.
func (e *environment) create(ctx context.Context) error {
	writing := context.WithoutCancel(ctx)
	roles := []api.Role{api.RoleServer, api.RoleMatchmaker}
	if e.Scenario == Hosted {
		roles[0] = api.RoleAgent
	}
	for _, role := range roles {
		key, err := e.admin.CreateKey(writing, api.KeyRequest{Name: e.name + "-" + string(role), Role: role, Env: e.name})
		if err != nil {
			return fmt.Errorf("making a key: %w", err)
		}
		e.keys[role] = key.Key
	}
	stale := e.staleWindow().Milliseconds()
	settings := api.FleetUpdate{BeatIntervalMS: new(e.Interval.Milliseconds()), StaleAfterMS: &stale, RemoveAfterMS: new(2 * stale), HoldMS: &stale}
	return each(ctx, e.Fleets, func(fleet int) error {
		_, err := e.admin.UpdateFleet(writing, fleetName(fleet), settings)
		if err == nil && e.Scenario == Hosted {
			_, err = e.admin.Deploy(writing, fleetName(fleet), simulatedDeployment(e.Options))
		}
		if err != nil {
			return fmt.Errorf("making a fleet: %w", err)
		}
		return nil
	})
}

// remove has usher's reaper take the rooms, and then deletes the fleets and keys. It goes on for as long as
// that gets further. Its error says what is left.
func (e *environment) remove(ctx context.Context, left func(rooms int)) error {
	var err error
	least, moved := -1, time.Now()
	for patience := 30*time.Second + 2*e.Interval; time.Since(moved) < patience; time.Sleep(100 * time.Millisecond) {
		var fleets []api.Fleet
		if fleets, err = e.admin.Fleets(ctx); err != nil {
			continue
		}
		if len(fleets) == 0 {
			break
		}
		rooms := sum(fleets).Rooms
		if left(rooms); least < 0 || rooms+len(fleets) < least {
			least, moved = rooms+len(fleets), time.Now()
		}
		err = cmp.Or(e.removeFleets(ctx, fleets), fmt.Errorf("%d fleets still have %d rooms", len(fleets), rooms))
	}
	if err = errors.Join(err, e.revokeKeys(ctx)); err != nil {
		return fmt.Errorf("the environment %s is not wholly removed: %w", e.name, err)
	}
	return nil
}

// removeFleets deletes those that are empty, and gives the others the shortest windows.
func (e *environment) removeFleets(ctx context.Context, fleets []api.Fleet) error {
	const interval, window int64 = 100, 101
	shortest := api.FleetUpdate{BeatIntervalMS: new(interval), StaleAfterMS: new(window), RemoveAfterMS: new(window)}
	return each(ctx, len(fleets), func(i int) (err error) {
		switch f := fleets[i]; {
		case f.Rooms == 0:
			err = e.admin.DeleteFleet(ctx, f.Name)
		case f.RemoveAfterMS != window:
			_, err = e.admin.UpdateFleet(ctx, f.Name, shortest)
		}
		return err
	})
}

// revokeKeys goes by usher's list, which also has a key whose answer was lost.
func (e *environment) revokeKeys(ctx context.Context) error {
	keys, err := e.admin.Keys(ctx)
	for _, key := range keys {
		if e.owns(key) {
			err = cmp.Or(e.admin.RevokeKey(ctx, key.ID), err)
		}
	}
	if err != nil {
		return fmt.Errorf("revoking its keys: %w", err)
	}
	return nil
}

func sum(fleets []api.Fleet) (all api.Fleet) {
	for _, f := range fleets {
		all.Rooms, all.StaleRooms = all.Rooms+f.Rooms, all.StaleRooms+f.StaleRooms
	}
	return all
}
