package loadtest

import (
	"context"
	"sync"
	"time"

	"github.com/usher-rooms/usher/internal/support/wait"
)

type progress struct {
	mu     sync.Mutex
	phase  Phase
	began  time.Time
	target int
}

func (r *run) enter(phase Phase, target int) {
	r.progress.mu.Lock()
	r.progress.phase, r.progress.began, r.progress.target = phase, time.Now(), target
	r.progress.mu.Unlock()
	r.tell()
}

func (r *run) tell() {
	p := &r.progress
	p.mu.Lock()
	defer p.mu.Unlock()
	if r.OnProgress == nil || p.phase == "" {
		return
	}
	now := Progress{Phase: p.phase, Elapsed: time.Since(p.began), Rooms: int(r.counts.rooms.Load()), Target: p.target}
	now.Rate, now.P99, now.Errors = r.meter.Lately()
	r.OnProgress(now)
}

func (r *run) showProgress() (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	var showing sync.WaitGroup
	showing.Go(func() {
		for wait.For(ctx, time.Second) {
			r.tell()
		}
	})
	return func() {
		cancel()
		showing.Wait()
	}
}
