package store

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/usher-rooms/usher/internal/support/limiter"
	"github.com/usher-rooms/usher/registry/api"
)

// A call that is not batched waits among its fleet's calls of the same script, and then among all of
// its fleet's. So a flood queues behind itself, and leaves connections to other scripts and fleets.
const (
	callsOfScript = 8
	callsOfFleet  = 12
	mostWaiting   = 2048
	// longestWait and callTimeout together stay under the 5 s in which a request is answered.
	longestWait = 1500 * time.Millisecond
)

type callLimiter struct {
	queues  limiter.ByKey[queueName]
	refused atomic.Uint64
}

// queueName has no script for the queue of a whole fleet.
type queueName struct {
	fleet     Fleet
	script    string
	strangers bool
}

// CallsRefused returns how many calls that are not batched were refused, for a full queue or too long a wait.
func (s *Store) CallsRefused() uint64 { return s.limiter.refused.Load() }

// take waits until a call may run, and it may until release is called.
func (l *callLimiter) take(ctx context.Context, script string, fleet Fleet, stranger bool) (release func(), err error) {
	whole := queueName{fleet: fleet}
	if stranger {
		whole = queueName{strangers: true}
	}
	own, until := queueName{whole.fleet, script, stranger}, time.Now().Add(longestWait)
	releaseOwn, _, err := l.queues.Acquire(ctx, own, limiter.Limit{AtOnce: callsOfScript, Waiting: mostWaiting, Until: until})
	if err == nil {
		var releaseWhole func()
		if releaseWhole, _, err = l.queues.Acquire(ctx, whole, limiter.Limit{AtOnce: callsOfFleet, Waiting: mostWaiting, Until: until}); err == nil {
			return func() {
				releaseWhole()
				releaseOwn()
			}, nil
		}
		releaseOwn()
	}
	if errors.Is(err, limiter.ErrBusy) {
		l.refused.Add(1)
		return nil, errOverloaded(whole.fleet)
	}
	return nil, ctx.Err()
}

func errOverloaded(fleet Fleet) error {
	if fleet.Name == "" {
		return api.ErrUnavailable.Errorf("too many requests wait for the store; try again shortly")
	}
	return api.ErrUnavailable.Errorf("too many requests wait for fleet %s; try again shortly", fleet.Name)
}
