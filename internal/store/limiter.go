package store

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/usher-rooms/usher/registry/api"
)

// A call that is not batched waits for a turn among its fleet's calls of the same script, and then among
// all of its fleet's. So a flood queues behind itself, and leaves connections to other scripts and fleets.
const (
	turnsOfScript = 8
	turnsOfFleet  = 12
	// mostInLine is how many calls may wait in one line.
	mostInLine = 2048
	// longestInLine and callTimeout together stay under the 5 s in which a request is answered.
	longestInLine = 1500 * time.Millisecond
)

type limiter struct {
	mu      sync.Mutex
	lines   map[lineName]*line
	refused atomic.Uint64
}

// lineName has no script for the line of a whole fleet.
type lineName struct {
	fleet     Fleet
	script    string
	strangers bool
}

// line exists while calls have its turns or wait for them.
type line struct {
	name  lineName
	taken chan struct{}
	calls int
}

// CallsRefused returns how many calls that are not batched got no turn.
func (s *Store) CallsRefused() uint64 { return s.limiter.refused.Load() }

// take waits for a call's turn, which lasts until end is called.
func (t *limiter) take(ctx context.Context, script string, fleet Fleet, stranger bool) (end func(), err error) {
	whole := lineName{fleet: fleet}
	if stranger {
		whole = lineName{strangers: true}
	}
	part, until := whole, time.Now().Add(longestInLine)
	part.script = script
	first, err := t.enter(ctx, part, turnsOfScript, until)
	if err != nil {
		return nil, err
	}
	second, err := t.enter(ctx, whole, turnsOfFleet, until)
	if err != nil {
		t.leave(first)
		return nil, err
	}
	return func() {
		t.leave(second)
		t.leave(first)
	}, nil
}

func (t *limiter) enter(ctx context.Context, name lineName, atOnce int, until time.Time) (*line, error) {
	l := t.join(name, atOnce)
	if l == nil {
		return nil, t.refuse(name)
	}
	select {
	case l.taken <- struct{}{}:
		return l, nil
	default:
	}
	select {
	case l.taken <- struct{}{}:
		return l, nil
	case <-ctx.Done():
		t.forget(l)
		return nil, ctx.Err()
	case <-time.After(time.Until(until)):
		t.forget(l)
		return nil, t.refuse(name)
	}
}

// join returns nil when the line is full.
func (t *limiter) join(name lineName, atOnce int) *line {
	t.mu.Lock()
	defer t.mu.Unlock()
	l := t.lines[name]
	if l == nil {
		if t.lines == nil {
			t.lines = map[lineName]*line{}
		}
		l = &line{name: name, taken: make(chan struct{}, atOnce)}
		t.lines[name] = l
	}
	if l.calls == atOnce+mostInLine {
		return nil
	}
	l.calls++
	return l
}

func (t *limiter) leave(l *line) {
	<-l.taken
	t.forget(l)
}

func (t *limiter) forget(l *line) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if l.calls--; l.calls == 0 {
		delete(t.lines, l.name)
	}
}

func (t *limiter) refuse(name lineName) error {
	t.refused.Add(1)
	return errOverloaded(name.fleet)
}

func errOverloaded(fleet Fleet) error {
	if fleet.Name == "" {
		return api.ErrUnavailable.Errorf("too many requests wait for the store; try again shortly")
	}
	return api.ErrUnavailable.Errorf("too many requests wait for fleet %s; try again shortly", fleet.Name)
}
