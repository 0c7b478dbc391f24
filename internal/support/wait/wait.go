// Package wait has the pauses that a loop makes between its passes or attempts.
package wait

import (
	"context"
	"math/rand/v2"
	"os/signal"
	"syscall"
	"time"
)

// For waits for a time, and reports whether ctx still lasts.
func For(ctx context.Context, d time.Duration) bool { return ForOr(ctx, d, nil) }

// ForOr is [For], which a wake also ends.
func ForOr(ctx context.Context, d time.Duration, wake <-chan struct{}) bool {
	select {
	case <-ctx.Done():
	case <-wake:
	case <-time.After(d):
	}
	return ctx.Err() == nil
}

// Wake ends a wait on a channel with room for one, now or when that wait next begins. It never blocks.
func Wake(wake chan<- struct{}) {
	select {
	case wake <- struct{}{}:
	default:
	}
}

// Backoff spaces attempts out, from 10 ms to a second. Its zero value starts again from the shortest pause.
type Backoff struct{ last time.Duration }

// Pause waits before the next attempt, and reports whether ctx still lasts.
func (b *Backoff) Pause(ctx context.Context) bool {
	b.last = min(max(2*b.last, 10*time.Millisecond), time.Second)
	// The jitter keeps many callers from coming back all at once.
	return For(ctx, b.last-rand.N(b.last/4))
}

// UntilHangup returns a context that also ends when the terminal closes, unless that is ignored, as it is under nohup.
func UntilHangup(ctx context.Context) (context.Context, context.CancelFunc) {
	if signal.Ignored(syscall.SIGHUP) {
		return context.WithCancel(ctx)
	}
	return signal.NotifyContext(ctx, syscall.SIGHUP)
}
