package store

import (
	"context"
	"fmt"
	"runtime/debug"
	"time"

	"github.com/usher-rooms/usher/registry/api"
)

func newBatcher[J any](s *Store, limits BatchLimits) *Batcher[J] {
	return &Batcher[J]{BatchLimits: limits, store: s, queues: map[Fleet]*queue[J]{}, lanes: map[string]*lane[J]{}}
}

// NewBatcher returns a batcher in which each fleet has a lane of its own. run writes each job's result into it.
func NewBatcher[J any](s *Store, limits BatchLimits, run func(context.Context, Fleet, []J) error) *Batcher[J] {
	b := newBatcher[J](s, limits)
	b.laneOf = Fleet.String
	b.send = func(calls []*call[J], finish func(*call[J], error)) {
		for _, c := range calls {
			finish(c, s.guard(func() error { return run(context.Background(), c.queue.fleet, c.jobs) }))
		}
	}
	return b
}

// NewPipeline returns a batcher for a script, with a lane for each master. So it takes three connections
// there at most, however many fleets use it.
//
// args gives a call's arguments, and whether the keys that the script's own file names are likely to do. Each key
// costs Redis as much as a beat, and a script that needs more fails and is run again. read writes each job's result into it.
func NewPipeline[J any](s *Store, limits BatchLimits, script *ListScript, args func([]J) ([]any, bool), read func([]J, List) error) *Batcher[J] {
	script.linked() // now, so that the first call is as quick as any
	b := newBatcher[J](s, limits)
	b.laneOf = func(fleet Fleet) string {
		if m, _ := s.masters.of(s.background, fleet); m != nil {
			return m.addr
		}
		return ""
	}
	b.send = func(calls []*call[J], finish func(*call[J], error)) {
		runs, deadline := make([]scriptRun, len(calls)), time.Now().Add(callTimeout)
		for i, c := range calls {
			own, isLight := args(c.jobs)
			if runs[i] = (scriptRun{fleet: c.queue.fleet, args: own}); isLight {
				runs[i].scope = ownKeys
			}
		}
		if s.tryAll(deadline, script, runs); runs[0].err != nil && !time.Now().Before(deadline) {
			b.refuseLane(calls[0].queue.lane, errNoAnswer)
		}
		for i, c := range calls {
			if runs[i].err == nil {
				finish(c, s.guard(func() error { return read(c.jobs, runs[i].reply) }))
				continue
			}
			// Whatever went wrong, the call goes on alone, and holds up no other fleet.
			go func() {
				ctx, cancel := context.WithDeadlineCause(context.Background(), deadline, errCallTimeout)
				defer cancel()
				finish(c, s.guard(func() error {
					reply, err := script.Run(ctx, s, runs[i].fleet, runs[i].args...)
					if err != nil {
						return err
					}
					return read(c.jobs, reply)
				}))
			}()
		}
	}
	return b
}

// tryAll makes one attempt at some runs, on the master of the first.
func (s *Store) tryAll(deadline time.Time, script *ListScript, runs []scriptRun) {
	ctx, cancel := context.WithDeadline(context.Background(), deadline)
	defer cancel()
	defer s.timed(script)()
	m, err := s.masters.of(ctx, runs[0].fleet)
	if err == nil && m.down.Load() {
		err = errDown
	}
	if err == nil {
		err = s.send(ctx, m, script, runs, false)
	}
	for i := 0; err != nil && i < len(runs); i++ {
		runs[i].err = err
	}
}

// guard keeps a panic in a batch from ending the program.
func (s *Store) guard(do func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			s.log.Error().Str("panic", fmt.Sprint(cause)).Bytes("stack", debug.Stack()).Msg("a batch failed")
			err = api.ErrInternal.Errorf("a batch failed; usher's log has the cause")
		}
	}()
	return do()
}
