package store

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"sync"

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
	spare  sync.Pool
}

// queue exists while a goroutine drains it.
type queue[J any] struct {
	waiting []*waiter[J]
	weight  int
}

type waiter[J any] struct {
	job    J
	weight int
	done   chan error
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
	w.job, w.weight = job, weight

	b.mu.Lock()
	q := b.queues[fleet]
	if q == nil {
		q = new(queue[J])
		b.queues[fleet] = q
		go b.drain(fleet, q)
	} else if q.weight+weight > b.waitWeight {
		b.mu.Unlock()
		return api.ErrUnavailable.Errorf("too many requests wait for fleet %s; try again shortly", fleet.Name)
	}
	q.waiting, q.weight = append(q.waiting, w), q.weight+weight
	b.mu.Unlock()

	var err error
	if done := ctx.Done(); done == nil {
		err = <-w.done
	} else {
		select {
		case err = <-w.done:
		case <-done:
			return ctx.Err()
		}
	}
	var none J
	w.job = none
	b.spare.Put(w)
	return err
}

func (b *Batcher[J]) drain(fleet Fleet, q *queue[J]) {
	var jobs []J
	for batch := b.take(fleet, q, b.callWeight); len(batch) > 0; batch = b.take(fleet, q, b.callWeight) {
		jobs = jobs[:0]
		for _, w := range batch {
			jobs = append(jobs, w.job)
		}
		err := b.call(fleet, jobs)
		if errors.Is(err, api.ErrUnavailable) {
			// Those behind have waited as long, and would each wait as long again.
			b.mu.Lock()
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

// take returns the next batch. With none, the queue is gone and its goroutine must end.
func (b *Batcher[J]) take(fleet Fleet, q *queue[J], most int) []*waiter[J] {
	b.mu.Lock()
	defer b.mu.Unlock()
	n, weight := 0, 0
	for n < len(q.waiting) && (n == 0 || weight+q.waiting[n].weight <= most) {
		weight += q.waiting[n].weight
		n++
	}
	if n == 0 {
		delete(b.queues, fleet)
	}
	batch := q.waiting[:n:n]
	q.waiting, q.weight = q.waiting[n:], q.weight-weight
	return batch
}
