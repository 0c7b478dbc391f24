// Package registry is usher's room registry as a library, with no HTTP. Any
// number of programs and front ends can share one Redis.
//
// A refusal is an [*api.Error], whose code errors.Is can test. Every method is
// safe for concurrent use.
package registry

import (
	"cmp"
	"context"
	"crypto/tls"

	"github.com/rs/zerolog"
	"golang.org/x/sync/errgroup"

	"github.com/usher-rooms/usher/internal/hosting/pool"
	"github.com/usher-rooms/usher/internal/rooms/reaper"
	"github.com/usher-rooms/usher/internal/store"
)

// Options says where a registry keeps its rooms.
type Options struct {
	// RedisURL is redis://[user:password@]host:port[/db], or rediss:// for TLS.
	// When it is empty, the rooms live in this process and end with it.
	RedisURL string
	// RedisTLS, if set, has a client certificate or a private authority for a rediss:// URL.
	RedisTLS *tls.Config
	// Volatile takes a Redis that may lose everything: one with neither appendonly nor a replica.
	Volatile bool
	// Log is told when Redis goes away and comes back. Its zero value logs nothing.
	Log zerolog.Logger
}

// Fleet names a fleet in an environment.
type Fleet struct {
	Env, Name string
}

// check returns the fleet as the store takes it.
func (f Fleet) check() (store.Fleet, error) { return store.Fleet(f), store.Fleet(f).Check() }

// checkRoom is check for a call that names a room.
func (f Fleet) checkRoom(name string) (store.Fleet, error) {
	return store.Fleet(f), store.Fleet(f).CheckRoom(name)
}

// checkScope is check for a fleet whose Name may be "", which means all of its environment.
func (f Fleet) checkScope() error {
	_, err := Fleet{f.Env, cmp.Or(f.Name, "all")}.check()
	return err
}

// eachFleet calls do for a fleet, or for each of its environment when its Name is "", several at once.
func (r *Registry) eachFleet(ctx context.Context, scope Fleet, do func(context.Context, store.Fleet) error) error {
	if err := scope.checkScope(); err != nil {
		return err
	}
	if scope.Name != "" {
		return do(ctx, store.Fleet(scope))
	}
	return r.eachListed(ctx, scope.Env, do)
}

// eachListed calls do for each fleet of an environment, or of all when env is "", several at once.
func (r *Registry) eachListed(ctx context.Context, env string, do func(context.Context, store.Fleet) error) error {
	fleets, err := r.store.Fleets(ctx, env)
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(8)
	for _, fleet := range fleets {
		group.Go(func() error { return do(ctx, fleet) })
	}
	return cmp.Or(err, group.Wait())
}

// Registry knows the rooms of every fleet.
type Registry struct {
	store        *store.Store
	pool         *pool.Pool
	reaper       sweeper
	touches      *store.Batcher[*touchJob]
	reports      *store.Batcher[*reportJob]
	churn        churn
	guesses      guesses
	upgrades     upgrades
	processBeats *store.Batcher[*processBeat]
	// Seats queue apart from beats, so that neither waits behind a flood of the other.
	reservations, admissions *store.Batcher[*seatJob]
}

// sweeper is the reaper, or in tests one that leaves the sweeping to them.
type sweeper interface {
	Wake(store.Fleet)
	HasRooms(store.Fleet)
	Stop()
}

// Open connects to Redis, and removes silent rooms until [Registry.Close]. It refuses a Redis
// that is set up to lose data. If Redis becomes so later, what no beat can rebuild is refused as unavailable.
func Open(ctx context.Context, opts Options) (*Registry, error) {
	s := store.Given(ctx)
	if s == nil {
		var err error
		s, err = store.Open(ctx, store.Options{URL: opts.RedisURL, TLS: opts.RedisTLS, Volatile: opts.Volatile, VolatileName: "Options.Volatile", Log: opts.Log})
		if err != nil {
			return nil, err
		}
	}
	return newRegistry(s, reaper.Start(s)), nil
}

func newRegistry(s *store.Store, reaper sweeper) *Registry {
	r := &Registry{store: s, pool: pool.New(s), reaper: reaper}
	r.touches = store.NewBatcher(s, touchWeightPerCall, touchWeightWaiting, r.runTouches).Named("digests")
	r.reports = store.NewBatcher(s, reportWeightPerCall, reportWeightWaiting, r.runReports).Named("reports")
	r.processBeats = store.NewBatcher(s, processesPerCall, waitingRooms, r.runProcessBeats).Named("hosted_beats")
	r.reservations, r.admissions = r.newSeatBatcher(reserveScript).Named("reservations"), r.newSeatBatcher(admitScript).Named("admissions")
	return r
}

// Ping returns an error while Redis is away, or is set up to lose data.
func (r *Registry) Ping(ctx context.Context) error { return r.store.Ping(ctx) }

// Close stops the registry. Rooms in Redis stay there.
func (r *Registry) Close() error {
	r.reaper.Stop()
	return r.store.Close()
}

// WithActor returns a context whose changes stand in the audit log under this name.
func WithActor(ctx context.Context, name string) context.Context {
	caller := store.CallerOf(ctx)
	caller.Actor, caller.ID = name, name
	return store.WithCaller(ctx, caller)
}

// WithIdempotencyKey returns a context for one call that creates or redeems.
// For 10 minutes, the same actor's calls with this key give the first success again.
func WithIdempotencyKey(ctx context.Context, key string) context.Context {
	caller := store.CallerOf(ctx)
	caller.IdempotencyKey = key
	return store.WithCaller(ctx, caller)
}
