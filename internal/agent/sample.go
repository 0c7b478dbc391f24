package agent

import (
	"math"
	"time"

	"github.com/usher-rooms/usher/internal/agent/runner"
	"github.com/usher-rooms/usher/internal/support/wait"
)

// sampleEvery is the time between samples, unless a new process waits for its first.
const sampleEvery = 5 * time.Second

// sample is what a process used at one time.
type sample struct {
	at time.Time
	// spent is all its processor time so far.
	spent           time.Duration
	cores, memoryMB float64
}

// next returns the sample after s. The first one has the average since the process started.
func (s sample) next(now, started time.Time, spent time.Duration, bytes int64) sample {
	if s.at.IsZero() {
		s.at = started
	}
	// The time of a child that nobody waited for leaves the sum.
	cores := max(spent-s.spent, 0).Seconds() / now.Sub(s.at).Seconds()
	return sample{at: now, spent: spent, cores: math.Round(cores*1000) / 1000, memoryMB: math.Round(float64(bytes)/(1<<20)*10) / 10}
}

// sampleLoop measures all processes in one pass over the machine's, which costs less than a walk of each tree.
func (a *Agent) sampleLoop() {
	// The kernel counts in hundredths of a second, so a younger process would show only noise.
	const leastAge = 500 * time.Millisecond
	var measured map[*process]runner.Process
	for last, warned := time.Now(), false; wait.For(a.ctx, time.Second); {
		due := time.Since(last) >= sampleEvery
		running := map[*process]runner.Process{}
		a.find(func(p *process) bool {
			if p.running != nil && time.Since(p.StartedAt) >= leastAge {
				running[p], due = p.running, due || measured[p] == nil
			}
			return false
		})
		if !due || len(running) == 0 {
			continue
		}
		last, measured = time.Now(), running
		if err := a.takeSamples(running); err != nil && !warned {
			warned = true
			a.log.Warn().Err(err).Msg("the CPU and memory of processes cannot be measured")
		}
	}
}

func (a *Agent) takeSamples(running map[*process]runner.Process) error {
	measure, err := takeSnapshot()
	if err != nil {
		return err
	}
	now := time.Now()
	for p, process := range running {
		if spent, bytes := measure(process.Root()); bytes > 0 {
			a.locked(func() {
				p.changed = p.changed || p.sample.at.IsZero()
				p.sample = p.sample.next(now, p.StartedAt, spent, bytes)
			})
		}
	}
	return nil
}
