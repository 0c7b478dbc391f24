//go:build linux

package faults

import (
	"sync/atomic"
	"testing"
	"time"
)

// promised is the time within which a 503 comes, and within which usher recovers from overload.
const promised = 5 * time.Second

// stalled sums how late a goroutine that does nothing but sleep was woken. That time was the machine's and not usher's.
var stalled atomic.Int64

func init() {
	const nap, usual = 20 * time.Millisecond, 2 * time.Millisecond
	go func() {
		for last := time.Now(); ; {
			time.Sleep(nap)
			woken := time.Now()
			stalled.Add(int64(max(0, woken.Sub(last)-nap-usual)))
			last = woken
		}
	}()
}

type stopwatch struct {
	began   time.Time
	stalled int64
}

func startStopwatch() stopwatch { return stopwatch{time.Now(), stalled.Load()} }

// inTime fails if the promised time has passed. The short form takes off what a busy machine has cost meanwhile.
func (w stopwatch) inTime(t *testing.T, what string) {
	t.Helper()
	took, excused := time.Since(w.began), time.Duration(0)
	if !long() {
		time.Sleep(50 * time.Millisecond) // the sleeper may not have run since the last stall
		excused = time.Duration(stalled.Load() - w.stalled)
	}
	say := t.Logf
	if took-excused > promised {
		say = t.Errorf
	}
	say("%s took %.2f s of the %s promised; %.2f s are excused", what, took.Seconds(), promised, excused.Seconds())
}
