// Package throttle limits how often each of many callers may do something.
package throttle

import (
	"cmp"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	"golang.org/x/time/rate"
)

// mostCallers bounds the memory. Beyond it, the caller who has been away longest is forgotten.
const mostCallers = 100_000

// Limiter gives each caller a bucket of tokens. A nil one allows everything.
type Limiter[K comparable] struct {
	rate    rate.Limit
	burst   int
	buckets *lru.Cache[K, *rate.Limiter]
}

// New returns a limiter of so many calls in a period, which may all come at once; or nil for 0.
func New[K comparable](calls int, period time.Duration) *Limiter[K] {
	if calls <= 0 {
		return nil
	}
	buckets, _ := lru.New[K, *rate.Limiter](mostCallers) // it fails only for a size below 1
	return &Limiter[K]{rate: rate.Limit(float64(calls) / period.Seconds()), burst: calls, buckets: buckets}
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
	if bucket, found := l.buckets.Get(caller); found {
		return bucket
	}
	// Another call of the same caller may have added one meanwhile.
	fresh := rate.NewLimiter(l.rate, l.burst)
	earlier, _, _ := l.buckets.PeekOrAdd(caller, fresh)
	return cmp.Or(earlier, fresh)
}
