// Package reaper applies the deadlines that nobody asks about: it marks silent
// rooms stale, removes them, forgets what was kept for a time, reconciles what a fleet hosts,
// and upgrades rooms of an earlier layout. Every front end runs one. They need
// not know of each other: each fleet has the time of its next pass, and the first that comes makes it.
package reaper

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/usher-rooms/usher/internal/hosting/pool"
	"github.com/usher-rooms/usher/internal/store"
	"github.com/usher-rooms/usher/internal/support/wait"
)

const (
	// batch is how many rooms each step of a pass may change. It keeps a pass to a few ms.
	batch = 100
	// listEvery is how soon the reaper finds a fleet that another front end made.
	listEvery = 2 * time.Second
	// retryAfter is the pause after a failed pass.
	retryAfter = 250 * time.Millisecond
	// signalDelay joins the signals of a burst, and lets the players who took a warm process get in
	// before its replacement competes with them.
	signalDelay = 25 * time.Millisecond
	// passesAtOnce keeps the passes of many fleets from taking every connection.
	passesAtOnce = 4
)

var (
	sweep = store.NewScript[struct {
		WaitMS                           int64
		Exists, HasWebhook, Hosts, IsOld bool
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
}

// Sweep makes one bounded pass over a fleet.
func Sweep(ctx context.Context, s *store.Store, machines *pool.Pool, fleet store.Fleet) (Pass, error) {
	return sweepIf(ctx, s, machines, fleet, true)
}

// sweepIf makes the pass if it is forced or due.
func sweepIf(ctx context.Context, s *store.Store, machines *pool.Pool, fleet store.Fleet, forced bool) (Pass, error) {
	reply, err := sweep.Run(ctx, s, fleet, store.Request{"limit": batch, "forced": forced})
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
	return Pass{Wait: time.Duration(waitMS) * time.Millisecond, Exists: reply.Exists, HasWebhook: reply.HasWebhook, isOwn: waitMS < reply.WaitMS}, nil
}

// Reaper sweeps every fleet, each when it is due.
type Reaper struct {
	store   *store.Store
	pool    *pool.Pool
	ctx     context.Context
	stop    context.CancelFunc
	running sync.WaitGroup
	passes  *semaphore.Weighted

	mu     sync.Mutex
	fleets map[store.Fleet]*loop
}

type loop struct {
	wake       chan struct{}
	hasWebhook atomic.Bool
	// signalled is set while a wake is on its way.
	signalled atomic.Bool
}

// Start runs a reaper until [Reaper.Stop].
func Start(s *store.Store) *Reaper {
	r := &Reaper{store: s, pool: pool.New(s), passes: semaphore.NewWeighted(passesAtOnce), fleets: map[store.Fleet]*loop{}}
	r.ctx, r.stop = context.WithCancel(context.Background())
	s.OnFleetSignal(r.wakeSoon)
	r.running.Go(r.findFleets)
	return r
}

// Stop returns when the reaper has stopped.
func (r *Reaper) Stop() {
	r.mu.Lock()
	r.stop()
	r.mu.Unlock()
	r.running.Wait()
}

// Wake has a fleet swept now, because its deadlines have changed.
func (r *Reaper) Wake(fleet store.Fleet) {
	wait.Wake(r.loopOf(fleet).wake)
}

func (r *Reaper) wakeSoon(fleet store.Fleet) {
	if l := r.loopOf(fleet); !l.signalled.Swap(true) {
		time.AfterFunc(signalDelay, func() {
			l.signalled.Store(false)
			wait.Wake(l.wake)
		})
	}
}

// WithWebhooks returns the fleets that had a webhook at their last pass.
func (r *Reaper) WithWebhooks() (fleets []store.Fleet) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for fleet, l := range r.fleets {
		if l.hasWebhook.Load() {
			fleets = append(fleets, fleet)
		}
	}
	return fleets
}

func (r *Reaper) loopOf(fleet store.Fleet) *loop {
	r.mu.Lock()
	defer r.mu.Unlock()
	l := r.fleets[fleet]
	if l == nil {
		l = &loop{wake: make(chan struct{}, 1)}
		if r.ctx.Err() == nil {
			r.fleets[fleet] = l
			r.running.Go(func() { r.sweepFleet(fleet, l) })
		}
	}
	return l
}

func (r *Reaper) findFleets() {
	for tick := time.Tick(listEvery); ; {
		fleets, _ := r.store.Fleets(r.ctx, "") // the store logs an outage, and the next tick tries again
		for _, fleet := range fleets {
			r.loopOf(fleet)
		}
		select {
		case <-r.ctx.Done():
			return
		case <-tick:
		}
	}
}

func (r *Reaper) sweepFleet(fleet store.Fleet, l *loop) {
	var missingSince time.Time
	for forced := false; r.passes.Acquire(r.ctx, 1) == nil; {
		pass, err := sweepIf(r.ctx, r.store, r.pool, fleet, forced)
		r.passes.Release(1)
		if err == nil {
			l.hasWebhook.Store(pass.HasWebhook)
		}

		switch {
		case err != nil:
			pass.Wait = retryAfter
		case pass.Exists:
			missingSince = time.Time{}
		case missingSince.IsZero():
			// A fleet is listed just before it is made, so one look proves nothing.
			missingSince = time.Now()
		case time.Since(missingSince) >= pass.Wait && r.store.Unlist(r.ctx, fleet, false) == nil:
			r.mu.Lock()
			delete(r.fleets, fleet)
			r.mu.Unlock()
			return
		}
		select {
		case <-l.wake:
			forced = true
		case <-time.After(pass.Wait):
			forced = pass.isOwn || err != nil
		case <-r.ctx.Done():
		}
	}
}
