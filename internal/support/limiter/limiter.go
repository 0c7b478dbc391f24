// Package limiter keeps a semaphore for each key that is in use.
package limiter

import (
	"context"
	"errors"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"
)

// ErrBusy says that too many waited, or that the wait was too long.
var ErrBusy = errors.New("too many are waiting")

// Limit says how many may run at once and how many may wait, and until when.
type Limit struct {
	AtOnce, Waiting int
	Until           time.Time
}

// ByKey limits work by key. Its zero value is ready for use.
type ByKey[K comparable] struct {
	mu     sync.Mutex
	queues map[K]*queue
}

// queue exists while it has users: those who run or wait.
type queue struct {
	slots *semaphore.Weighted
	users int
}

// Acquire waits for a slot, which is held until release is called, and reports whether it had to.
func (l *ByKey[K]) Acquire(ctx context.Context, key K, limit Limit) (release func(), waited bool, err error) {
	q := l.join(key, limit)
	if q == nil {
		return nil, false, ErrBusy
	}
	if waited = !q.slots.TryAcquire(1); waited {
		patience, cancel := context.WithDeadlineCause(ctx, limit.Until, ErrBusy)
		defer cancel()
		if q.slots.Acquire(patience, 1) != nil {
			l.leave(key, q)
			return nil, true, context.Cause(patience)
		}
	}
	return func() {
		q.slots.Release(1)
		l.leave(key, q)
	}, waited, nil
}

func (l *ByKey[K]) join(key K, limit Limit) *queue {
	l.mu.Lock()
	defer l.mu.Unlock()
	q := l.queues[key]
	if q == nil {
		if l.queues == nil {
			l.queues = map[K]*queue{}
		}
		q = &queue{slots: semaphore.NewWeighted(int64(limit.AtOnce))}
		l.queues[key] = q
	} else if q.users-limit.AtOnce >= limit.Waiting {
		return nil
	}
	q.users++
	return q
}

func (l *ByKey[K]) leave(key K, q *queue) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if q.users--; q.users == 0 {
		delete(l.queues, key)
	}
}

// Len returns the number of keys in use.
func (l *ByKey[K]) Len() int {
	l.mu.Lock()
	defer l.mu.Unlock()
	return len(l.queues)
}
