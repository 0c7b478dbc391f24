package studio

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/usher-rooms/usher/internal/support/wait"
	"github.com/usher-rooms/usher/registry/api"
	"github.com/usher-rooms/usher/registry/gameserver"
)

// fleet is the external servers of one game.
type fleet struct {
	fleetPlan
	env *environment

	// mu also guards what changes in each match.
	mu      sync.Mutex
	opened  int
	matches map[string]*match
}

type server struct {
	*gameserver.Server
	// prefix begins the names of its rooms.
	prefix, host string
	flaky        bool
}

// startFleet returns when usher has all its rooms.
func (e *environment) startFleet(ctx context.Context, plan fleetPlan) error {
	if plan.settings != nil {
		if _, err := e.pipeline.UpdateFleet(ctx, plan.name, *plan.settings); err != nil {
			return err
		}
	}
	f, network := &fleet{fleetPlan: plan, env: e, matches: map[string]*match{}}, new(flakyNetwork)
	for n := range f.regions {
		s, err := f.startServer(ctx, n, network)
		if err != nil {
			return err
		}
		for slot := range f.slots {
			e.tasks.Go(func() { f.playMatches(ctx, s, slot, slot*len(f.regions)+n) })
		}
	}
	if err := f.awaitRooms(ctx); err != nil {
		return err
	}
	e.tasks.Go(func() { f.sendParties(ctx) })
	for _, befall := range f.incidents {
		e.tasks.Go(func() { f.repeat(ctx, befall) })
	}
	if f.flaky {
		e.tasks.Go(func() { network.failOften(ctx) })
	}
	return nil
}

func (f *fleet) startServer(ctx context.Context, n int, network *flakyNetwork) (s server, err error) {
	region := f.regions[n]
	s = server{
		prefix: fmt.Sprintf("%s-%c", region.city, 'a'+n), host: fmt.Sprint(region.network, ".", 10+rand.N(240)),
		flaky: f.flaky && n == len(f.regions)-1,
	}
	options := gameserver.Options{
		URL: f.env.options.URL, Key: f.env.serverKey, Env: f.env.name, Fleet: f.name, Region: region.name,
		Instance: fmt.Sprintf("%s-%s%03x", f.name, s.prefix, rand.N(1<<12)),
		OnClose: func(room *gameserver.Room, reason string) {
			f.withMatch(room.Name(), func(m *match) { m.closed <- reason })
		},
		OnKick: func(room *gameserver.Room, player string) {
			f.withMatch(room.Name(), func(m *match) { m.leave(player) })
		},
		OnError: func(err error) { f.env.ok(err) },
	}
	if s.flaky {
		options.HTTPClient = &http.Client{Transport: network}
	}
	if s.Server, err = gameserver.New(options); err == nil {
		f.env.tasks.Go(func() {
			<-ctx.Done()
			_ = s.Close(ctx) // usher ends with the demo, so it need not hear of the rooms' ends
		})
	}
	return s, err
}

func (f *fleet) rooms() int { return len(f.regions) * f.slots }

func (f *fleet) awaitRooms(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	for wait.For(ctx, 20*time.Millisecond) {
		if got, err := f.env.pipeline.Fleet(ctx, f.name); got.Rooms >= f.rooms() || err != nil && !errors.Is(err, api.ErrNotFound) {
			return err
		}
	}
	return fmt.Errorf("waiting for the rooms of %s: %w", f.name, ctx.Err())
}

type flakyNetwork struct{ down atomic.Bool }

func (n *flakyNetwork) RoundTrip(request *http.Request) (*http.Response, error) {
	if n.down.Load() {
		return nil, errors.New("the network is down")
	}
	return http.DefaultTransport.RoundTrip(request)
}

// failOften is down for longer than a room stays fresh, and not for so long that its fleet removes it.
func (n *flakyNetwork) failOften(ctx context.Context) {
	for ctx.Err() == nil {
		n.down.Store(true)
		wait.For(ctx, 150*time.Second)
		n.down.Store(false)
		wait.For(ctx, 20*time.Second)
	}
}
