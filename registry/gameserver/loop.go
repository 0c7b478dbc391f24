package gameserver

import (
	"context"
	"errors"
	"math/rand/v2"
	"time"

	"github.com/usher-rooms/usher/registry/api"
)

const (
	// defaultInterval holds until usher names one.
	defaultInterval = 5 * time.Second
	// debounce lets changes that come together leave together.
	debounce = 10 * time.Millisecond
	// leastGap bounds the beats of a server that changes all the time.
	leastGap = 100 * time.Millisecond
)

// pace is what the beating goroutine carries from one beat to the next.
type pace struct {
	seq      uint64
	interval time.Duration
}

// run beats until the server is closed and every end is delivered, or until ctx ends.
func (s *Server) run(ctx context.Context) {
	p := pace{interval: defaultInterval}
	var backoff time.Duration
	var began time.Time
	due, closing := time.NewTimer(p.interval), s.closing
	defer due.Stop()
	if s.Hosted() {
		due.Reset(0)
	}
	for {
		changed := s.changed
		if backoff > 0 {
			changed = nil // a busy game must not hurry the retries
		}
		select {
		case <-ctx.Done():
			return
		case <-closing:
			closing, backoff = nil, 0
		case <-due.C:
		case <-changed:
			time.Sleep(max(debounce, min(leastGap, jitter(p.interval))-time.Since(began)))
		}

		began = time.Now()
		err := s.beat(ctx, &p)
		hopeless := errors.Is(err, api.ErrUnauthorized) || errors.Is(err, api.ErrForbidden) || isMalformed(err)
		if closing == nil && (err == nil || hopeless) {
			return
		}
		wait := p.interval
		if err == nil || isMalformed(err) {
			backoff = 0
		} else {
			backoff = min(max(2*backoff, leastGap), p.interval, defaultInterval)
			wait = backoff
		}
		due.Reset(jitter(wait) - time.Since(began))
	}
}

// jitter spreads servers that started together. It only shortens, so that no beat is late.
func jitter(d time.Duration) time.Duration { return d - rand.N(d/5+1) }
