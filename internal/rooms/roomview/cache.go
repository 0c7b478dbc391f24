package roomview

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/usher-rooms/usher/internal/wire/limits"
)

const (
	// A fleet's rooms are read again once they are this old, for each 100,000 of them.
	maxAge       = 2 * time.Second
	roomsPerStep = 100_000
	// A small fleet is cheap to read, so it is read again sooner.
	minAge = 100 * time.Millisecond
	// dropAfter is how long rooms that nobody looks at stay in memory.
	dropAfter = 30 * time.Second
)

func acceptedAge(ms int) (time.Duration, error) {
	return time.Duration(ms) * time.Millisecond, limits.Field("accept_age_ms", limits.CheckRange(int64(ms), 0, dropAfter.Milliseconds()))
}

// snapshot is some items as they were when their reading began.
type snapshot[T any] struct {
	lists [][]T
	count int
	began time.Time
	took  time.Duration
}

// usable reports whether the snapshot is young enough. Within the most that it may be old,
// it serves until its reading has cost a twentieth of the time. The age that a caller accepts
// is used in full at 100,000 rooms and in proportion below, so a small fleet stays current.
func (s *snapshot[T]) usable(accepted time.Duration) bool {
	most := max(accepted, maxAge*time.Duration(max(roomsPerStep, s.count))/roomsPerStep)
	share := accepted * time.Duration(min(roomsPerStep, s.count)) / roomsPerStep
	return time.Since(s.began) < min(most, max(minAge, 20*s.took, share))
}

// cache lets one caller read a list while the others wait for it.
type cache[K comparable, T any] struct {
	mu      sync.Mutex
	entries map[K]*entry[T]
	// leastAge is how long a reading serves at least, if that is longer than usual.
	leastAge time.Duration
}

type entry[T any] struct {
	current atomic.Pointer[snapshot[T]] // nil after a reading that failed
	drop    *time.Timer
	turn    chan struct{} // holds a token while a caller has the fields below
	err     error
	ended   time.Time
}

func (c *cache[K, T]) entry(key K) *entry[T] {
	c.mu.Lock()
	defer c.mu.Unlock()
	e := c.entries[key]
	if e == nil {
		if c.entries == nil {
			c.entries = map[K]*entry[T]{}
		}
		e = &entry[T]{turn: make(chan struct{}, 1), drop: time.AfterFunc(dropAfter, func() {
			c.mu.Lock()
			defer c.mu.Unlock()
			delete(c.entries, key)
		})}
		c.entries[key] = e
	}
	e.drop.Reset(dropAfter)
	return e
}

func (c *cache[K, T]) get(ctx context.Context, key K, accepted time.Duration, read func(context.Context) ([][]T, error)) (*snapshot[T], error) {
	asked := time.Now()
	e := c.entry(key)
	// A caller whom the last reading serves does not wait for one that is under way.
	if last := e.current.Load(); last != nil && (last.usable(accepted) || time.Since(last.began) < c.leastAge) {
		return last, nil
	}
	select {
	case e.turn <- struct{}{}:
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	defer func() { <-e.turn }()
	// A reading that ended while this caller waited is its answer too, also if it failed.
	if !e.ended.Before(asked) {
		return e.current.Load(), e.err
	}
	next := &snapshot[T]{began: time.Now()}
	// Others share the reading, so it outlasts a caller who leaves.
	next.lists, e.err = read(context.WithoutCancel(ctx))
	for _, list := range next.lists {
		next.count += len(list)
	}
	if next.took = time.Since(next.began); e.err != nil {
		next = nil
	}
	e.current.Store(next)
	e.ended = time.Now()
	return next, e.err
}
