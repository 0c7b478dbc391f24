// Package throttle limits how often each of many callers may do something.
package throttle

import (
	"sync"
	"time"

	"golang.org/x/time/rate"
)

// mostCallers bounds a generation of callers, and so the memory.
const mostCallers = 50_000

// Limiter gives each caller a bucket of tokens. A nil one allows everything.
type Limiter[K comparable] struct {
	rate  rate.Limit
	burst int

	mu sync.Mutex
	// A caller is forgotten once mostCallers others have come twice over since its last call.
	recent, older map[K]*rate.Limiter
}

// New returns a limiter of so many calls in a period, which may all come at once; or nil for 0.
func New[K comparable](calls int, period time.Duration) *Limiter[K] {
	if calls <= 0 {
		return nil
	}
	return &Limiter[K]{rate: rate.Limit(float64(calls) / period.Seconds()), burst: calls, recent: map[K]*rate.Limiter{}}
}

// Take counts a call and returns 0, or else how long the caller must wait.
func (l *Limiter[K]) Take(caller K) time.Duration {
	if l == nil {
		return 0
	}
	bucket, now := l.bucket(caller), time.Now()
	if bucket.AllowN(now, 1) {
		return 0
	}
	return max(time.Millisecond, time.Duration((1-bucket.TokensAt(now))/float64(l.rate)*float64(time.Second)))
}

// Refund gives back a call that [Limiter.Take] allowed.
func (l *Limiter[K]) Refund(caller K) {
	if l != nil {
		l.bucket(caller).AllowN(time.Now(), -1)
	}
}

func (l *Limiter[K]) bucket(caller K) *rate.Limiter {
	l.mu.Lock()
	defer l.mu.Unlock()
	bucket := l.recent[caller]
	if bucket != nil {
		return bucket
	}
	if bucket = l.older[caller]; bucket == nil {
		bucket = rate.NewLimiter(l.rate, l.burst)
	}
	if len(l.recent) == mostCallers {
		l.older, l.recent = l.recent, map[K]*rate.Limiter{}
	}
	l.recent[caller] = bucket
	return bucket
}
