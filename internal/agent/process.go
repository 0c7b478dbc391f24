package agent

import (
	"context"
	"sync"
	"time"

	"github.com/rs/zerolog"

	"github.com/usher-rooms/usher/internal/agent/runner"
	"github.com/usher-rooms/usher/registry/api"
)

// process is a game server that the agent knows. The agent's lock guards it, but for its names.
// What its fields point to is replaced and never changed, so that a copy can be read without the lock.
type process struct {
	record
	log    zerolog.Logger
	dir    string
	saving sync.Mutex
	// size is that of its folder, measured once it has stopped.
	size func() int64

	// kept is raised by each verdict to keep it, and hurry when StopAt comes forward.
	kept, hurry signal
	// unwanted ends with the first order to stop, which gives up a start.
	unwanted context.Context
	giveUp   context.CancelFunc
	// running is set while the runtime has it.
	running runner.Process

	// looking keeps looks in order. warned says that the log has told of their failing.
	looking sync.Mutex
	use     usage
	warned  bool
	signs   signs
	sample  sample

	// changed asks for a report at once. Otherwise one may go from reportFrom, and must by reportBy.
	changed              bool
	reportFrom, reportBy time.Time
	// restore says that the store has lost it.
	restore bool
}

func (a *Agent) newProcess(r record) *process {
	p := &process{
		record: r, dir: a.folder.path(processesDir, r.ID), kept: newSignal(), hurry: newSignal(), changed: true,
		log: a.log.With().Str("env", r.Env).Str("fleet", r.Fleet).Str("process", r.ID).Logger(),
	}
	p.size = sync.OnceValue(func() int64 { return SizeOf(p.dir) })
	p.unwanted, p.giveUp = context.WithCancel(context.Background())
	if !r.StopAt.IsZero() {
		p.giveUp()
	}
	return p
}

func (p *process) status() api.ProcessStatus {
	switch {
	case p.End != nil:
		return api.ProcessStopped
	case !p.StopAt.IsZero():
		return api.ProcessStopping
	case p.Bound:
		return api.ProcessRunning
	}
	return api.ProcessStarting
}

// find returns the processes that match. It calls matches with the lock held.
func (a *Agent) find(matches func(*process) bool) (found []*process) {
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, p := range a.processes {
		if matches(p) {
			found = append(found, p)
		}
	}
	return found
}

// recordOf returns a copy of a process's record.
func (a *Agent) recordOf(p *process) record {
	a.mu.Lock()
	defer a.mu.Unlock()
	return p.record
}

// locked runs f with the lock held.
func (a *Agent) locked(f func()) {
	a.mu.Lock()
	defer a.mu.Unlock()
	f()
}

// announce makes a change that usher must hear of at once.
func (a *Agent) announce(p *process, change func()) {
	a.locked(func() {
		change()
		p.changed = true
	})
	a.reportDue.raise()
}

// stop has a process asked to stop after a delay, unless that is due sooner.
func (a *Agent) stop(p *process, delay time.Duration) {
	at := time.Now().Add(delay)
	a.mu.Lock()
	sooner := p.End == nil && p.SignalledAt.IsZero() && (p.StopAt.IsZero() || at.Before(p.StopAt))
	if sooner {
		p.StopAt, p.changed = at, true
	}
	a.mu.Unlock()
	if sooner {
		p.giveUp()
		p.hurry.raise()
		a.reportDue.raise()
		a.trySave(p)
	}
}

func milliseconds(ms int64) time.Duration { return time.Duration(ms) * time.Millisecond }
