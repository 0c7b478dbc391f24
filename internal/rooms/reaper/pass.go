package reaper

import (
	"context"
	"errors"
	"time"

	"github.com/usher-rooms/usher/internal/hosting/pool"
	"github.com/usher-rooms/usher/internal/store"
)

// batch is how many rooms each step of a pass may change. It keeps a pass to a few ms.
const batch = 100

var (
	sweep = store.NewScript[struct {
		WaitMS                                  int64
		Exists, HasWebhook, Swept, Hosts, IsOld bool
	}]("rooms/sweep")
	reconcile = store.NewScript[struct{ WaitMS int64 }]("hosting/reconcile")
)

// Pass is the result of one [Sweep].
type Pass struct {
	// Wait is the time until the next pass is due, 0 when more is due now.
	Wait               time.Duration
	Exists, HasWebhook bool
	// isOwn is set when the next pass is due sooner than the fleet says, so that only this reaper knows of it.
	isOwn bool
	// byAnother is set when no pass was due, since another front end had made it.
	byAnother bool
}

// Sweep makes one bounded pass over a fleet.
func Sweep(ctx context.Context, s *store.Store, machines *pool.Pool, fleet store.Fleet) (Pass, error) {
	return sweepIf(ctx, s, machines, fleet, true, false)
}

// sweepIf makes the pass if it is forced or due.
func sweepIf(ctx context.Context, s *store.Store, machines *pool.Pool, fleet store.Fleet, forced, excused bool) (Pass, error) {
	reply, err := sweep.Run(ctx, s, fleet, store.Request{"limit": batch, "forced": forced || excused, "excused": excused})
	if err != nil {
		return Pass{}, err
	}
	waitMS := reply.WaitMS
	if reply.IsOld {
		state, err := upgradePage(ctx, s, fleet)
		if err != nil {
			return Pass{}, err
		}
		if state == upgradeMore {
			waitMS = 0
		}
	}
	if reply.Hosts {
		reconciled, err := pool.Run(ctx, reconcile, machines, fleet, store.Request{})
		// A pass starts one process at most. One that needs another is followed at once.
		if err != nil && !errors.Is(err, pool.ErrNeedsAnother) {
			return Pass{}, err
		}
		waitMS = min(waitMS, reconciled.WaitMS)
		s.Relist(ctx, fleet)
	}
	return Pass{Wait: time.Duration(waitMS) * time.Millisecond, Exists: reply.Exists, HasWebhook: reply.HasWebhook, isOwn: waitMS < reply.WaitMS, byAnother: reply.Exists && !reply.Swept}, nil
}

var nextSweep = store.NewListScript("rooms/next_sweep", store.Batched)

// look asks when a fleet's next pass is due.
type look struct{ waitMS, hasWebhook int64 }

func newLooks(s *store.Store) *store.Batcher[*look] {
	const fleetsPerTrip = 100
	return store.NewPipeline(s, store.BatchLimits{CallWeight: fleetsPerTrip, WaitWeight: fleetsPerTrip}, nextSweep,
		func([]*look) ([]any, bool) { return nil, false },
		func(looks []*look, reply store.List) error { return reply.Scan(&looks[0].waitMS, &looks[0].hasWebhook) })
}
