package loadtest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/usher-rooms/usher/internal/loadtest/wire"
	"github.com/usher-rooms/usher/internal/support/wait"
)

// fill has some senders add the items from one number to another, as fast as usher answers, and never while it is
// behind. An item that fails is tried again. It gives up when a timeout passes with hardly any progress.
func (r *run) fill(ctx context.Context, from, to, rooms, senders int, behind func() bool, sender func(*wire.Conn) func(item int) error) error {
	r.enter(Filling, rooms)
	filling, stop := context.WithCancel(ctx)
	defer stop()
	var next, added atomic.Int64
	var lastFailure atomic.Pointer[error]
	var all sync.WaitGroup
	for range senders {
		all.Go(func() {
			// A request that has begun gets its answer, or it could land after the clean-up.
			conn := r.env.target.Conn(r.sending)
			defer conn.Drop()
			add := sender(conn)
			for item := from + int(next.Add(1)) - 1; item < to && filling.Err() == nil; {
				if behind() {
					wait.For(filling, 10*time.Millisecond)
				} else if err := add(item); err != nil {
					lastFailure.Store(&err)
					wait.For(filling, 100*time.Millisecond)
				} else {
					added.Add(1)
					item = from + int(next.Add(1)) - 1
				}
			}
		})
	}
	items := int64(to - from)
	for done := int64(0); done < items && filling.Err() == nil; done = added.Load() {
		if goal := min(done+1+items/1000, items); !await(ctx, 2*r.timeout, func() bool { return added.Load() >= goal }) {
			stop()
		}
	}
	all.Wait()
	if added.Load() == items {
		_, _ = r.count(ctx) // or the next phase would begin by showing a count from before
		return nil
	}
	cause := cmp.Or(lastFailure.Load(), new(errors.New("it is behind with the beats of those")))
	return fmt.Errorf("usher took in only %d of %d rooms: %w", r.owed.Load(), rooms, *cause)
}
