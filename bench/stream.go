//go:build unix

package main

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"time"

	"github.com/usher-rooms/usher/internal/loadtest/pace"
)

// stream is requests on a schedule that no answer slows: so many slots in each period. A job's item is its slot since the start.
type stream struct {
	slots  int
	period time.Duration
	send   func(pace.Job) error
}

// send runs some streams until stop is called, which waits for all that was due, and fails if a request did.
func (r *rig) send(streams ...stream) (stop func()) {
	const senders = 128
	ctx, cancel := context.WithCancelCause(r.ctx)
	var lanes []*pace.Lane
	var stopping atomic.Bool
	for _, s := range streams {
		send := func(job pace.Job) {
			if err := s.send(job); err != nil {
				cancel(err)
			}
		}
		lanes = append(lanes, pace.Start(ctx, pace.Plan{
			Slots: s.slots, Period: s.period, Item: func(n int) (int, bool) { return n, !stopping.Load() },
			Workers: slices.Repeat([]func(pace.Job){send}, senders), Patience: patience,
			Missed: func(pace.Job) { cancel(errors.New("the requests fell far behind")) },
		}))
	}
	return func() {
		stopping.Store(true)
		for ctx.Err() == nil && slices.ContainsFunc(lanes, func(l *pace.Lane) bool { return l.Backlog() > 0 }) {
			time.Sleep(time.Millisecond)
		}
		err := context.Cause(ctx)
		cancel(nil)
		for _, lane := range lanes {
			lane.Wait()
		}
		check(err)
	}
}
