// Package rooms checks input, and makes the typed calls for rooms, seats and fleets. Their rules are in the scripts.
//
// A refusal is an [*api.Error]. Every method is safe for concurrent use.
package rooms

import (
	"cmp"
	"context"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/singleflight"

	"github.com/usher-rooms/usher/internal/hosting/pool"
	"github.com/usher-rooms/usher/internal/rooms/reaper"
	"github.com/usher-rooms/usher/internal/store"
)

// Fleet names a fleet in an environment.
type Fleet = store.Fleet

// checkScope checks a fleet whose Name may be "", which means all of its environment.
func checkScope(f Fleet) error { return Fleet{Env: f.Env, Name: cmp.Or(f.Name, "all")}.Check() }

// eachFleet calls do for a fleet, or for each of its environment when its Name is "", several at once.
func (r *Registry) eachFleet(ctx context.Context, scope Fleet, do func(context.Context, store.Fleet) error) error {
	if err := checkScope(scope); err != nil {
		return err
	}
	if scope.Name != "" {
		return do(ctx, scope)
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
	store *store.Store
	*shared
}

// As returns the same registry on another's behalf.
func (r *Registry) As(caller store.Caller) *Registry { return &Registry{r.store.As(caller), r.shared} }

type shared struct {
	pool         *pool.Pool
	reaper       sweeper
	beats        *store.Batcher[*beatJob]
	lists        groupLists
	upgrades     singleflight.Group
	processBeats *store.Batcher[*processBeat]
	// Seats queue apart from beats, so that neither waits behind a flood of the other.
	reservations, admissions *store.Batcher[*seatJob]
}

// sweeper is the reaper, or in tests one that leaves the sweeping to them.
type sweeper interface {
	Wake(store.Fleet)
	Excuse()
	WithWebhooks() []store.Fleet
	Stop()
}

// New returns the registry of a store, which removes silent rooms until [Registry.Close].
func New(s *store.Store) *Registry {
	return newRegistry(s, reaper.Start(s))
}

func newRegistry(s *store.Store, reaper sweeper) *Registry {
	r := &Registry{s, &shared{pool: pool.New(s), reaper: reaper}}
	r.beats = store.NewPipeline(s, beatLimits, beatScript, beatArgs, readBeats).Named("beats")
	r.processBeats = store.NewBatcher(s, store.BatchLimits{CallWeight: processesPerCall, WaitWeight: waitingRooms}, r.runProcessBeats).Named("hosted_beats")
	r.reservations, r.admissions = r.newSeatBatcher(reserveScript).Named("reservations"), r.newSeatBatcher(admitScript).Named("admissions")
	return r
}

// FleetsWithWebhooks returns those that had one when the reaper last looked. It makes no call.
func (r *Registry) FleetsWithWebhooks() []Fleet { return r.reaper.WithWebhooks() }

// ExcuseSilence is for as long as servers have to wait for this front end. That time makes no room stale, up to a limit.
func (r *Registry) ExcuseSilence() { r.reaper.Excuse() }

// Ping returns an error while Redis is away, or is set up to lose data.
func (r *Registry) Ping(ctx context.Context) error { return r.store.Ping(ctx) }

// Close stops the registry and closes its store. Rooms in Redis stay there.
func (r *Registry) Close() error {
	r.reaper.Stop()
	return r.store.Close()
}
