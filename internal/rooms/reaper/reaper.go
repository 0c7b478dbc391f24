// Package reaper applies the deadlines that nobody asks about: it marks silent
// rooms stale, removes them, forgets what was kept for a time, reconciles what a fleet hosts,
// and upgrades rooms of an earlier layout. Every front end runs one. They need
// not know of each other: each fleet has the time of its next pass, and the first that comes makes it.
package reaper

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"
	"golang.org/x/time/rate"

	"github.com/usher-rooms/usher/internal/hosting/pool"
	"github.com/usher-rooms/usher/internal/store"
	"github.com/usher-rooms/usher/internal/support/wait"
)

const (
	// listEvery is how soon the reaper finds a fleet that another front end made.
	listEvery = 2 * time.Second
	// retryAfter is the pause after a failed pass.
	retryAfter = 250 * time.Millisecond
	// signalDelay joins the signals of a burst, and lets the players who took a warm process get in
	// before its replacement competes with them.
	signalDelay = 25 * time.Millisecond
	// standByGrace is how long after a pass is due a reaper looks whether another has made it. The
	// longest pause between passes is longestPause, whatever a clock that was set back says.
	standByGrace, longestPause = 100 * time.Millisecond, 10 * time.Second
	// passesAtOnce keeps the passes of many fleets from taking every connection.
	passesAtOnce = 4
	// excuseEvery is well within the time that the first excuse gives (rooms/lib/windows.lua).
	excuseEvery = 2 * time.Second
)

// Reaper sweeps every fleet, each when it is due.
type Reaper struct {
	store   *store.Store
	pool    *pool.Pool
	ctx     context.Context
	stop    context.CancelFunc
	running sync.WaitGroup
	passes  *semaphore.Weighted
	looks   *store.Batcher[*look]
	excuses rate.Sometimes

	mu     sync.Mutex
	fleets map[store.Fleet]*loop
}

type loop struct {
	wake       chan struct{}
	hasWebhook atomic.Bool
	excused    atomic.Bool
	// signalled is set while a wake is on its way.
	signalled atomic.Bool
}

// Start runs a reaper until [Reaper.Stop].
func Start(s *store.Store) *Reaper {
	r := &Reaper{store: s, pool: pool.New(s), looks: newLooks(s), passes: semaphore.NewWeighted(passesAtOnce), fleets: map[store.Fleet]*loop{}}
	r.excuses.Interval = excuseEvery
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

// Excuse keeps the present time from counting against silent rooms, since their servers cannot reach this front end.
func (r *Reaper) Excuse() {
	r.excuses.Do(func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		for _, l := range r.fleets {
			l.excused.Store(true)
			wait.Wake(l.wake)
		}
	})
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
	for last := (Pass{}); r.ctx.Err() == nil; {
		pass, err := r.step(fleet, last, l.excused.Swap(false))
		if err == nil {
			l.hasWebhook.Store(pass.HasWebhook)
		}
		switch {
		case err != nil:
			pass.Wait, pass.isOwn = retryAfter, last.isOwn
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
			pass.isOwn = true
		case <-time.After(pass.Wait):
		case <-r.ctx.Done():
		}
		last = pass
	}
}

// step makes the pass that follows the last, or only looks while another front end keeps up.
func (r *Reaper) step(fleet store.Fleet, last Pass, excused bool) (Pass, error) {
	if last.byAnother && !last.isOwn && !excused {
		next := new(look)
		if err := r.looks.Do(r.ctx, fleet, next, 1); err != nil {
			return Pass{}, err
		} else if wait := time.Duration(next.waitMS) * time.Millisecond; wait > 0 && wait <= longestPause {
			return Pass{Wait: wait + standByGrace, Exists: true, HasWebhook: next.hasWebhook != 0, byAnother: true}, nil
		}
	}
	if err := r.passes.Acquire(r.ctx, 1); err != nil {
		return Pass{}, err
	}
	defer r.passes.Release(1)
	pass, err := sweepIf(r.ctx, r.store, r.pool, fleet, last.isOwn, excused)
	if pass.byAnother {
		pass.Wait += standByGrace
	}
	return pass, err
}
