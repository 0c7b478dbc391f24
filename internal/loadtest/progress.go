package loadtest

import (
	"context"
	"sync"
	"time"

	"github.com/usher-rooms/usher/internal/support/wait"
)

// Phase is a part of a run.
type Phase string

// The phases. A ramp goes through the first three for each step.
const (
	Filling   Phase = "filling"
	Measuring Phase = "measuring"
	Checking  Phase = "checking"
	Cleaning  Phase = "cleaning up"
)

// Progress is how a run stands.
type Progress struct {
	Phase Phase
	// Elapsed counts from the start of the phase.
	Elapsed time.Duration
	// Rooms is how many usher holds, and Target how many it should at the end of the phase.
	Rooms, Target int
	// Rate, in requests a second, and P99 are those of the last second that was measured.
	Rate float64
	P99  time.Duration
	// Errors counts the measured requests that have failed.
	Errors int64
}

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
