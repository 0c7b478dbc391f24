package auth

import (
	"time"

	"github.com/usher-rooms/usher/internal/server/throttle"
)

// SetRateLimit allows each key so many requests a second, or any number for 0. It must come before the first request.
func (r *Keyring) SetRateLimit(perSecond int) { r.rate = throttle.New[string](perSecond, time.Second) }

// Throttle counts a request of a key and returns 0, or else how long the key must wait.
func (r *Keyring) Throttle(key *Key) time.Duration {
	if r.rate == nil {
		return 0
	}
	wait := r.rate.Take(key.ID)
	if wait > 0 {
		r.rateLimited.Add(1)
	}
	return wait
}

// RateLimited returns how many requests were told to wait.
func (r *Keyring) RateLimited() uint64 { return r.rateLimited.Load() }
