package store

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"time"

	"github.com/usher-rooms/usher/internal/support/limiter"
	"github.com/usher-rooms/usher/registry/api"
)

// A call that is not in a pipeline waits among its fleet's calls of the same script, and then among all of
// its fleet's. So a flood queues behind itself. A fleet that has ownCalls under way makes more only
// from sharedCalls, which all fleets draw on, so a few floods leave most connections to the others.
const (
	callsOfScript = 8
	callsOfFleet  = 12
	ownCalls      = 2
	sharedCalls   = 16
	poolSize      = 64
	mostWaiting   = 2048
	// longestWait and callTimeout together stay under the 5 s in which a request is answered.
	longestWait = 1500 * time.Millisecond
)

type callLimiter struct {
	queues  limiter.ByKey[queueName]
	refused atomic.Uint64
}

// queueName has no script for the queue of a whole fleet, and is zero for the calls that all fleets share.
type queueName struct {
	fleet   Fleet
	script  string
	purpose purpose
}

type purpose int

const (
	shared purpose = iota
	ofFleet
	ownOfFleet
)

// strangers stands for all fleets that a [Caller] who is a Stranger names.
var strangers = Fleet{Env: "(strangers)"}

// CallsRefused returns how many calls that are not batched were refused, for a full queue or too long a wait.
func (s *Store) CallsRefused() uint64 { return s.limiter.refused.Load() }

// take waits until a call may run, and it may until release is called.
func (l *callLimiter) take(ctx context.Context, script string, fleet Fleet, stranger bool) (release func(), err error) {
	if stranger {
		fleet = strangers
	}
	var held []func()
	release = func() {
		for _, end := range slices.Backward(held) {
			end()
		}
	}
	until := time.Now().Add(longestWait)
	acquire := func(name queueName, atOnce, waiting int) bool {
		var end func()
		if end, _, err = l.queues.Acquire(ctx, name, limiter.Limit{AtOnce: atOnce, Waiting: waiting, Until: until}); err == nil {
			held = append(held, end)
		}
		return err == nil
	}
	if acquire(queueName{fleet, script, ofFleet}, callsOfScript, mostWaiting) && acquire(queueName{fleet, "", ofFleet}, callsOfFleet, mostWaiting) &&
		(acquire(queueName{fleet, "", ownOfFleet}, ownCalls, 0) || acquire(queueName{}, sharedCalls, mostWaiting)) {
		return release, nil
	}
	if release(); errors.Is(err, limiter.ErrBusy) {
		l.refused.Add(1)
		return nil, errOverloaded(fleet)
	}
	return nil, context.Cause(ctx)
}

func errOverloaded(fleet Fleet) error {
	if fleet.Name == "" {
		return api.ErrUnavailable.Errorf("too many requests wait for the store; try again shortly")
	}
	return api.ErrUnavailable.Errorf("too many requests wait for fleet %s; try again shortly", fleet.Name)
}
