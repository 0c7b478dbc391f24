package store

import (
	"context"
	"errors"
	"runtime"
	"sync"
	"time"

	"github.com/usher-rooms/usher/internal/support/wait"
	"github.com/usher-rooms/usher/registry/api"
)

// Batcher joins the jobs that wait for one fleet into a call, and the calls that wait for one lane into a
// round trip. A job is sent at once when its lane is idle.
type Batcher[J any] struct {
	BatchLimits
	store *Store
	// laneOf names the lane of a fleet. send makes a round trip, and has each call finished, then or later.
	laneOf func(Fleet) string
	send   func(calls []*call[J], finish func(*call[J], error))

	mu     sync.Mutex
	queues map[Fleet]*queue[J]
	lanes  map[string]*lane[J]
	stats  BatcherStats
	spare  sync.Pool
}

// BatchLimits bounds a batcher, by the weights that its jobs are given.
type BatchLimits struct {
	// CallWeight is the most of a round trip, unless one job alone weighs more. Each call in it but the first adds FleetWeight.
	CallWeight, FleetWeight int
	// WaitWeight is the most that waits for one fleet.
	WaitWeight int
	// Pace is the longest pause after a round trip, in which a busy lane gathers jobs. Waking Redis costs more than most jobs do.
	Pace time.Duration
}

const (
	// mostInFlight is how many round trips a lane has under way when enough waits:
	// Redis works on one while the replies of others are read and their successors written.
	mostInFlight = 3
	// longestQueued is how long a job may wait behind other calls. Its client has given up soon after, and
	// a queue that held more would keep the fleet slow when the load has ended.
	longestQueued = 2 * time.Second
)

// lane has the fleets that share round trips. They take turns, so a flood waits behind itself.
type lane[J any] struct {
	name  string
	turns []*queue[J]
	// So many jobs of so much weight wait in its queues, for which so many goroutines make round trips.
	jobs, weight, queues, drains int
	// During a pause, gathered is signalled when so many jobs are wanted.
	wanted   int
	gathered chan struct{}
}

// queue exists while a fleet has jobs that wait or are under way.
type queue[J any] struct {
	fleet   Fleet
	lane    *lane[J]
	waiting []*waiter[J]
	weight  int
	calls   int
	hasTurn bool
}

type waiter[J any] struct {
	job    J
	weight int
	done   chan error
	ctx    context.Context
	// passedOver is when a round trip first left without the job. Reading the clock for each job would cost more.
	passedOver time.Time
}

// call is the jobs of one fleet in a round trip.
type call[J any] struct {
	queue   *queue[J]
	waiters []*waiter[J]
	jobs    []J
	// behind is how many jobs waited in the lane when it was answered.
	behind int
}

// Do returns when the job's call has. After an error the job may still be in
// use, so the caller must let go of it.
func (b *Batcher[J]) Do(ctx context.Context, fleet Fleet, job J, weight int) error {
	w, _ := b.spare.Get().(*waiter[J])
	if w == nil {
		w = &waiter[J]{done: make(chan error, 1)}
	}
	*w = waiter[J]{job: job, weight: weight, done: w.done, ctx: ctx}
	err := b.add(fleet, w)
	if err != nil {
		return err
	}
	if done := ctx.Done(); done == nil {
		err = <-w.done
	} else {
		select {
		case err = <-w.done:
		case <-done:
			return context.Cause(ctx)
		}
	}
	var none J
	w.job, w.ctx = none, nil
	b.spare.Put(w)
	return err
}

func (b *Batcher[J]) add(fleet Fleet, w *waiter[J]) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	q := b.queues[fleet]
	if q == nil {
		name := b.laneOf(fleet)
		if b.lanes[name] == nil {
			b.lanes[name] = &lane[J]{name: name, gathered: make(chan struct{}, 1)}
		}
		q = &queue[J]{fleet: fleet, lane: b.lanes[name]}
		b.queues[fleet] = q
		q.lane.queues++
	} else if q.weight+w.weight > b.WaitWeight {
		b.stats.Refused++
		return errOverloaded(fleet)
	}
	q.waiting = append(q.waiting, w)
	q.count(1, w.weight)
	if l := q.lane; l.wanted > 0 && (l.jobs >= l.wanted || b.hasEnough(l)) {
		l.wanted = 0
		wait.Wake(l.gathered)
	}
	b.schedule(q)
	return nil
}

func (q *queue[J]) count(jobs, weight int) {
	q.lane.jobs += jobs
	q.weight += weight
	q.lane.weight += weight
}

// schedule follows each change of a queue. A further call or round trip is worth its cost only when enough waits.
func (b *Batcher[J]) schedule(q *queue[J]) {
	l := q.lane
	switch {
	case q.hasTurn:
	case len(q.waiting) == 0 && q.calls == 0:
		delete(b.queues, q.fleet)
		l.queues--
		b.dropIfIdle(l)
	case len(q.waiting) > 0 && q.calls == 0, q.calls < mostInFlight && q.weight > b.CallWeight/mostInFlight:
		l.turns, q.hasTurn = append(l.turns, q), true
	}
	if len(l.turns) > 0 && (l.drains == 0 || l.drains < mostInFlight && b.hasEnough(l)) {
		l.drains++
		go b.drain(l)
	}
}

func (b *Batcher[J]) hasEnough(l *lane[J]) bool {
	return l.weight+b.FleetWeight*(len(l.turns)-1) > b.CallWeight/mostInFlight
}

func (b *Batcher[J]) dropIfIdle(l *lane[J]) {
	if l.queues+l.drains == 0 {
		delete(b.lanes, l.name)
	}
}

func (b *Batcher[J]) drain(l *lane[J]) {
	finish := b.finish
	for calls := b.take(l); len(calls) > 0; calls = b.take(l) {
		b.send(calls, finish)
		if b.Pace > 0 {
			b.pause(l, calls)
		}
	}
}

// pause waits for as many new jobs as were just answered. Callers who each send again after their answer
// are so not held up, while jobs that come at their own pace gather in ever larger batches.
func (b *Batcher[J]) pause(l *lane[J], answered []*call[J]) {
	b.mu.Lock()
	// Those that waited before the first answer came at their own pace.
	wanted := answered[0].behind
	for _, c := range answered {
		wanted += len(c.jobs)
	}
	if wanted <= max(1, l.jobs) || l.drains > 1 || b.hasEnough(l) {
		b.mu.Unlock()
		return
	}
	l.wanted = wanted
	b.mu.Unlock()
	wait.ForOr(context.Background(), b.Pace, l.gathered)
}

func (b *Batcher[J]) finish(c *call[J], err error) {
	q := c.queue
	b.mu.Lock()
	if errors.Is(err, api.ErrUnavailable) {
		b.refuse(q, err)
	}
	q.calls--
	c.behind = q.lane.jobs
	b.schedule(q)
	b.mu.Unlock()
	for _, w := range c.waiters {
		w.done <- err
	}
}

// refuse answers the jobs behind a call that found no Redis. They have waited as long, and would each wait as long again.
func (b *Batcher[J]) refuse(q *queue[J], err error) {
	b.stats.Refused += uint64(len(q.waiting))
	q.count(-len(q.waiting), -q.weight)
	for _, w := range q.waiting {
		w.done <- err
	}
	q.waiting = nil
}

// refuseLane does so for all the fleets behind a round trip.
func (b *Batcher[J]) refuseLane(l *lane[J], err error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, q := range l.turns {
		b.refuse(q, err)
	}
}

// take returns the next round trip. With none, the calling goroutine must end.
func (b *Batcher[J]) take(l *lane[J]) (calls []*call[J]) {
	b.mu.Lock()
	defer b.mu.Unlock()
	// Goroutines that are ready to run go first, for as long as they add jobs. On an idle server there are none.
	for before := -1; l.weight > before && !b.hasEnough(l); {
		before = l.weight
		b.mu.Unlock()
		runtime.Gosched()
		b.mu.Lock()
	}
	l.wanted = 0
	goesOn := l.drains == 1 || b.hasEnough(l)
	for room := b.CallWeight; goesOn && len(l.turns) > 0 && room > 0; {
		q := l.turns[0]
		l.turns, q.hasTurn = l.turns[1:], false
		if c, weight := b.takeCall(q); c != nil {
			calls, room = append(calls, c), room-weight-b.FleetWeight
		}
		b.schedule(q)
	}
	if len(calls) == 0 {
		l.drains--
		b.dropIfIdle(l)
	}
	return calls
}

func (b *Batcher[J]) takeCall(q *queue[J]) (c *call[J], weight int) {
	b.shed(q)
	n := 0
	for n < len(q.waiting) && (n == 0 || weight+q.waiting[n].weight <= b.CallWeight) {
		weight += q.waiting[n].weight
		n++
	}
	if n == 0 {
		return nil, 0
	}
	c = &call[J]{queue: q, waiters: q.waiting[:n:n], jobs: make([]J, n)}
	for i, w := range c.waiters {
		c.jobs[i] = w.job
	}
	q.waiting = q.waiting[n:]
	q.count(-n, -weight)
	q.calls++
	b.stats.Calls++
	b.stats.Jobs += uint64(n)
	b.stats.Weight += uint64(weight)
	if len(q.waiting) > 0 {
		now := time.Now()
		for i := len(q.waiting) - 1; i >= 0 && q.waiting[i].passedOver.IsZero(); i-- {
			q.waiting[i].passedOver = now
		}
	}
	return c, weight
}

// shed answers the jobs at the head of a queue that have waited too long, or whose callers have left.
func (b *Batcher[J]) shed(q *queue[J]) {
	for len(q.waiting) > 0 {
		w := q.waiting[0]
		var err error
		switch {
		case w.ctx.Err() != nil:
			err = context.Cause(w.ctx)
		case !w.passedOver.IsZero() && time.Since(w.passedOver) > longestQueued:
			err = errOverloaded(q.fleet)
			b.stats.Refused++
		default:
			return
		}
		q.waiting = q.waiting[1:]
		q.count(-1, -w.weight)
		w.done <- err
	}
}
