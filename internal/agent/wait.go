package agent

import (
	"context"
	"math/rand/v2"
	"time"

	"github.com/usher-rooms/usher/internal/support/wait"
)

// signal wakes one goroutine, now or when it next waits.
type signal chan struct{}

func newSignal() signal { return make(signal, 1) }

func (s signal) raise() {
	select {
	case s <- struct{}{}:
	default:
	}
}

// backoff spaces out attempts. Its zero value starts again from the shortest pause.
type backoff struct{ last time.Duration }

func (b *backoff) pause(ctx context.Context) bool {
	b.last = min(max(2*b.last, 10*time.Millisecond), time.Second)
	// The jitter keeps a pool's agents from coming back all at once.
	return wait.For(ctx, b.last-rand.N(b.last/4))
}
