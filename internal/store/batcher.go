package store

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"runtime/debug"
	"sync"
	"time"

	"github.com/usher-rooms/usher/registry/api"
)

// Batcher joins the jobs that wait for the same fleet into one call. A job is
// sent at once when the fleet is idle, and waits only while a call is in flight.
type Batcher[J any] struct {
	store      *Store
	run        func(ctx context.Context, fleet Fleet, jobs []J) error
	callWeight int
	waitWeight int

	mu     sync.Mutex
	queues map[Fleet]*queue[J]
	stats  BatcherStats
	spare  sync.Pool
}

// BatcherStats counts what a batcher has done, over all fleets.
type BatcherStats struct {
	// Calls were made, with so many Jobs of so much Weight in all. Refused jobs were never sent.
	Calls, Jobs, Weight, Refused uint64
	// Waiting is the weight that waits now.
	Waiting int
}

// Stats returns the counts so far.
func (b *Batcher[J]) Stats() BatcherStats {
	b.mu.Lock()
	defer b.mu.Unlock()
	stats := b.stats
	for _, q := range b.queues {
		stats.Waiting += q.weight
	}
	return stats
}

// mostInFlight is how many calls a fleet has under way when whole batches wait:
// Redis works on one while the other's reply is read and its successor written.
const mostInFlight = 2

// longestQueued is how long a job may wait behind other calls. Its client has given up soon after, and
// a queue that held more would keep the fleet slow when the load has ended.
const longestQueued = 2 * time.Second

// queue exists while a goroutine drains it.
type queue[J any] struct {
	drains  int
	waiting []*waiter[J]
	weight  int
}

type waiter[J any] struct {
	job    J
	weight int
	done   chan error
	// ctx is nil if it cannot end.
	ctx context.Context
	// passedOver is when a call first left without the job. Reading the clock for each job would cost more.
	passedOver time.Time
}

// NewBatcher returns a batcher that hands jobs to run, which writes each job's
// result into it. The jobs of one call weigh callWeight at most, unless one
// alone weighs more, and those that wait for a fleet weigh waitWeight at most.
func NewBatcher[J any](s *Store, callWeight, waitWeight int, run func(context.Context, Fleet, []J) error) *Batcher[J] {
	return &Batcher[J]{store: s, run: run, callWeight: callWeight, waitWeight: waitWeight, queues: map[Fleet]*queue[J]{}}
}

// Do returns when the job's call has. After an error the job may still be in
// use, so the caller must let go of it.
func (b *Batcher[J]) Do(ctx context.Context, fleet Fleet, job J, weight int) error {
	w, _ := b.spare.Get().(*waiter[J])
	if w == nil {
		w = &waiter[J]{done: make(chan error, 1)}
	}
	*w = waiter[J]{job: job, weight: weight, done: w.done}
	done := ctx.Done()
	if done != nil {
		w.ctx = ctx
	}

	b.mu.Lock()
	q := b.queues[fleet]
	if q == nil {
		q = new(queue[J])
		b.queues[fleet] = q
	} else if q.weight+weight > b.waitWeight {
		b.stats.Refused++
		b.mu.Unlock()
		return errOverloaded(fleet)
	}
	q.waiting, q.weight = append(q.waiting, w), q.weight+weight
	if q.drains == 0 || q.drains < mostInFlight && q.weight > b.callWeight {
		q.drains++
		go b.drain(fleet, q)
	}
	b.mu.Unlock()

	var err error
	if done == nil {
		err = <-w.done
	} else {
		select {
		case err = <-w.done:
		case <-done:
			return ctx.Err()
		}
	}
	var none J
	w.job, w.ctx = none, nil
	b.spare.Put(w)
	return err
}

func (b *Batcher[J]) drain(fleet Fleet, q *queue[J]) {
	var jobs []J
	for batch := b.take(fleet, q); len(batch) > 0; batch = b.take(fleet, q) {
		jobs = jobs[:0]
		for _, w := range batch {
			jobs = append(jobs, w.job)
		}
		err := b.call(fleet, jobs)
		if errors.Is(err, api.ErrUnavailable) {
			// Those behind have waited as long, and would each wait as long again.
			b.mu.Lock()
			b.stats.Refused += uint64(len(q.waiting))
			batch = append(batch, q.waiting...)
			q.waiting, q.weight = nil, 0
			b.mu.Unlock()
		}
		for _, w := range batch {
			w.done <- err
		}
	}
}

func (b *Batcher[J]) call(fleet Fleet, jobs []J) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			b.store.log.Error().Str("panic", fmt.Sprint(cause)).Bytes("stack", debug.Stack()).Msg("a batch failed")
			err = api.ErrInternal.Errorf("a batch failed; usher's log has the cause")
		}
	}()
	return b.run(context.Background(), fleet, jobs)
}

// take returns the next batch. With none, the calling goroutine must end.
func (b *Batcher[J]) take(fleet Fleet, q *queue[J]) []*waiter[J] {
	b.mu.Lock()
	defer b.mu.Unlock()
	// A call costs as much as dozens of jobs. So goroutines that are ready to
	// run go first, for as long as they add jobs. On an idle server there are none.
	for before := -1; q.weight > before && q.weight < b.callWeight; {
		before = q.weight
		b.mu.Unlock()
		runtime.Gosched()
		b.mu.Lock()
	}
	b.shed(fleet, q)
	n, weight := 0, 0
	for n < len(q.waiting) && (n == 0 || weight+q.waiting[n].weight <= b.callWeight) {
		weight += q.waiting[n].weight
		n++
	}
	// A second goroutine is worth its calls only while they are full.
	if n == 0 || n == len(q.waiting) && q.drains > 1 {
		if q.drains--; q.drains == 0 {
			delete(b.queues, fleet)
		}
		return nil
	}
	b.stats.Calls++
	b.stats.Jobs += uint64(n)
	b.stats.Weight += uint64(weight)
	batch := q.waiting[:n:n]
	q.waiting, q.weight = q.waiting[n:], q.weight-weight
	if len(q.waiting) > 0 {
		now := time.Now()
		for i := len(q.waiting) - 1; i >= 0 && q.waiting[i].passedOver.IsZero(); i-- {
			q.waiting[i].passedOver = now
		}
	}
	return batch
}

// shed answers the jobs at the head of a queue that have waited too long, or whose callers have left.
func (b *Batcher[J]) shed(fleet Fleet, q *queue[J]) {
	for len(q.waiting) > 0 {
		w := q.waiting[0]
		var err error
		switch {
		case w.ctx != nil && w.ctx.Err() != nil:
			err = w.ctx.Err()
		case !w.passedOver.IsZero() && time.Since(w.passedOver) > longestQueued:
			err = errOverloaded(fleet)
			b.stats.Refused++
		default:
			return
		}
		q.waiting, q.weight = q.waiting[1:], q.weight-w.weight
		w.done <- err
	}
}
