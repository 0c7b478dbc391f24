// Package pace hands out jobs on a schedule that no answer can slow.
package pace

import (
	"context"
	"math"
	"sync"
	"sync/atomic"
	"time"
)

// Time is a moment on a monotonic clock. Unlike a time.Time it has no pointer, so the collector skips queues of it.
type Time = time.Duration

var epoch = time.Now()

// Now is never 0.
func Now() Time { return time.Since(epoch) + 1 }

const (
	// tick is the least sleep. Waking once for several jobs costs far less, and their lateness is counted.
	tick = time.Millisecond
	nap  = 20 * time.Millisecond

	leastQueue, mostQueue = 1 << 10, 1 << 20
	never                 = math.MaxInt64
)

// Job is one request that is due.
type Job struct {
	Due, queued Time
	Item        int
	// Extra is set for a job from [Lane.Burst], and Measured for one that came due while measuring.
	Extra, Measured bool
}

// Plan describes a [Lane].
type Plan struct {
	// Slots are spread evenly over each Period.
	Slots  int
	Period time.Duration
	// Item says what is due in the nth slot since the start, if anything.
	Item func(n int) (item int, ok bool)
	// Workers each do one job at a time, and never call each other's function.
	Workers []func(Job)
	// Missed gets a job that waited for longer than Patience, or for which the queue had no more room.
	Missed   func(Job)
	Patience time.Duration
	// Late gets, for each measured job, the part of its delay in which it did not wait for a worker.
	Late func(time.Duration)
}

// Lane is a schedule, a bounded queue, and workers.
type Lane struct {
	plan    Plan
	queue   chan Job
	running sync.WaitGroup
	// Jobs that are due from from to until are measured. All that are due before reached have been queued.
	from, until, reached atomic.Int64
	pending              atomic.Int64
}

// Start runs a lane until ctx ends. What still waits then is missed.
func Start(ctx context.Context, plan Plan) *Lane {
	size := min(max(plan.Slots*int(2+plan.Patience/plan.Period), leastQueue), mostQueue)
	l := &Lane{plan: plan, queue: make(chan Job, size)}
	l.from.Store(never)
	l.running.Go(func() { l.schedule(ctx) })
	for _, work := range plan.Workers {
		l.running.Go(func() { l.serve(ctx, work) })
	}
	return l
}

func (l *Lane) schedule(ctx context.Context) {
	defer close(l.queue)
	slots, period := Time(l.plan.Slots), l.plan.Period
	began := Now()
	due := began
	for n := 0; ctx.Err() == nil; time.Sleep(min(max(due-Now(), tick), nap)) {
		now := Now()
		for due <= now && ctx.Err() == nil {
			if item, ok := l.plan.Item(n); ok {
				l.push(Job{Due: due, Item: item})
			}
			n++
			due = began + Time(n)/slots*period + Time(n)%slots*period/slots
		}
		l.reached.Store(int64(now))
	}
}

func (l *Lane) push(job Job) {
	job.queued = Now()
	if job.Measured = int64(job.Due) >= l.from.Load() && int64(job.Due) < l.until.Load(); job.Measured {
		l.pending.Add(1)
	}
	for {
		select {
		case l.queue <- job:
			return
		default:
		}
		select {
		case oldest := <-l.queue:
			l.finish(oldest, l.plan.Missed)
		default:
		}
	}
}

func (l *Lane) serve(ctx context.Context, work func(Job)) {
	free := Now()
	for job := range l.queue {
		now := Now()
		if job.Measured {
			l.plan.Late(job.queued - job.Due + now - max(job.queued, free))
		}
		if now-job.Due > l.plan.Patience || ctx.Err() != nil {
			l.finish(job, l.plan.Missed)
		} else {
			l.finish(job, work)
		}
		free = Now()
	}
}

func (l *Lane) finish(job Job, with func(Job)) {
	with(job)
	if job.Measured {
		l.pending.Add(-1)
	}
}

// Burst makes the first items due at once, beside the schedule. The lane must be running until it returns.
func (l *Lane) Burst(items int) {
	now := Now()
	for item := range items {
		l.push(Job{Due: now, Item: item, Extra: true})
	}
}

// Backlog is how many jobs wait for a worker.
func (l *Lane) Backlog() int { return len(l.queue) }

// Measure marks the jobs that come due from now on.
func (l *Lane) Measure() {
	l.from.Store(int64(Now()))
	l.until.Store(never)
}

// StopMeasuring marks no job that comes due later.
func (l *Lane) StopMeasuring() { l.until.Store(int64(Now())) }

// Settled reports whether every measured job is done or missed.
func (l *Lane) Settled() bool { return l.reached.Load() >= l.until.Load() && l.pending.Load() == 0 }

// Wait returns when the lane has ended.
func (l *Lane) Wait() { l.running.Wait() }
