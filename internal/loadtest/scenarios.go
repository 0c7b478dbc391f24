package loadtest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/usher-rooms/usher/internal/loadtest/farm"
	"github.com/usher-rooms/usher/internal/loadtest/pace"
	"github.com/usher-rooms/usher/internal/support/wait"
	"github.com/usher-rooms/usher/loadtest/result"
	"github.com/usher-rooms/usher/registry/api"
)

// play runs the scenario, and returns when all its load has stopped.
func (r *run) play(ctx context.Context, stop func()) {
	var checks []result.Check
	switch r.Scenario {
	case Hosted:
		checks = playHosted(ctx, r)
	case Ramp:
		checks = startServers(ctx, r).ramp(ctx)
	default:
		checks = startServers(ctx, r).hold(ctx)
	}
	stop()
	for _, lane := range r.lanes {
		lane.Wait()
	}
	r.tasks.Wait()
	r.report.Checks = append(r.report.Checks, checks...)
	if r.Scenario != Ramp {
		r.report.RoomsHeld = int(r.counts.most.Load())
	}
}

// unfilled gives the checks of a run that did not get to its measured part.
func (r *run) unfilled(ctx context.Context, cause error) []result.Check {
	if ctx.Err() == nil {
		return failedOf(result.Check{Name: checkPresent, Detail: cause.Error()}, r.stale.check(checkFresh, ""))
	}
	return failedOf(r.missing.check(checkPresent, ""), r.stale.check(checkFresh, ""))
}

// hold plays the scenarios that fill once and measure once.
func (s *servers) hold(ctx context.Context) []result.Check {
	if err := s.grow(ctx, len(s.state)); err != nil {
		return s.unfilled(ctx, err)
	}
	m := startMatchmakers(ctx, s)
	var own []result.Check
	s.measure(ctx, s.Rooms, func() {
		end := time.Now().Add(s.Duration)
		switch {
		case s.Scenario == Silence:
			own = m.silence(ctx)
		case s.Scenario == Reconnect && wait.For(ctx, s.Duration/3):
			s.lane.Burst(len(s.state))
		}
		wait.For(ctx, time.Until(end))
	})
	if s.Scenario == Reconnect && ctx.Err() == nil {
		back := int(s.cameBack.Load())
		own = append(own, result.Check{Name: checkBack, Passed: back == len(s.state),
			Detail: fmt.Sprintf("%d of %d servers were answered on their new connection", back, len(s.state))})
	}
	checks := s.readBack(ctx, int(s.owed.Load()), s.compare, s.isSilent)
	return append(append(checks, m.checks(ctx)...), own...)
}

// silence stops the later half of the servers, and returns when their rooms are gone.
func (m *matchmakers) silence(ctx context.Context) []result.Check {
	// A reaper that takes fewer rooms in a second is stuck.
	const slowestRemoval = 1000
	kept := m.farm.RoomsOf(m.fewestServers())
	silent, window := m.Rooms-kept, m.staleWindow()
	m.silent.Store(int64(silent))
	m.owed.Store(int64(kept))
	m.beating.Store(int64(m.fewestServers()))
	began := time.Now()

	wait.For(ctx, window+window/10)
	probed := m.probeSilent(ctx, kept)
	// After an outage of its own, usher waits for another whole window of removal.
	patience := 3*window + 2*m.timeout + time.Duration(silent/slowestRemoval)*time.Second
	gone := await(ctx, patience, func() bool { return m.counts.rooms.Load() <= int64(kept) })
	took := time.Since(began).Round(100 * time.Millisecond)

	offered := m.offeredSilent.check(checkNotOffered, fmt.Sprintf("no search gave one after its window, and a sample of %d was refused by name", probed))
	removed := result.Check{Name: checkRemoved, Passed: gone, Detail: fmt.Sprintf("%d were gone after %v, with a window of %v", silent, took, 2*window)}
	switch {
	case ctx.Err() != nil:
		return failedOf(offered)
	case !gone:
		removed.Detail = fmt.Sprintf("%d of %d were left after %v", m.counts.rooms.Load()-int64(kept), silent, took)
	}
	if offered.Passed && probed == 0 {
		offered.Passed, offered.Detail = false, "no silent room could be asked for, so nothing was checked"
	}
	return []result.Check{offered, removed}
}

// probeSilent asks for a sample of the rooms from one on, whose windows have passed. It returns how many were refused.
func (m *matchmakers) probeSilent(ctx context.Context, from int) (refused int) {
	silent := m.Rooms - from
	sample := min(silent, 50)
	ctx, cancel := context.WithTimeout(ctx, checkTime)
	defer cancel()
	for i := range sample {
		room := from + i*silent/sample
		server, name := m.farm.Server(room), farm.Name(room, 0)
		// Its last beat may have been slow.
		if !await(ctx, m.staleWindow(), func() bool { return m.silentSince(server, pace.Now()-m.staleWindow()*21/20) }) {
			continue
		}
		_, err := m.env.admin.Reserve(ctx, fleetName(m.farm.Fleet(server)), api.ReservationRequest{Players: []string{"probe"}, Room: name})
		if err == nil {
			m.offeredSilent.add("a seat was given in room %s after its window", name)
		} else if errors.Is(err, api.ErrRoomStale) || errors.Is(err, api.ErrRoomNotFound) {
			refused++
		}
	}
	return refused
}

// ramp returns the checks of the last step that held, since the next is meant to be too much.
func (s *servers) ramp(ctx context.Context) (checks []result.Check) {
	var m *matchmakers
	for n := 1; n <= rampSteps && ctx.Err() == nil; n++ {
		to := max(1, len(s.state)*n/rampSteps)
		if int64(to) == s.beating.Load() {
			continue
		}
		step := result.Step{Rooms: s.farm.RoomsOf(to)}
		var found []result.Check
		if err := s.grow(ctx, to); err != nil {
			step.Detail = err.Error()
		} else {
			if m == nil {
				m = startMatchmakers(ctx, s)
			}
			step = s.measure(ctx, step.Rooms, func() { wait.For(ctx, s.Duration) })
			if step.Detail = s.overload(step); step.Detail == "" {
				found = s.readBack(ctx, step.Rooms, s.compare, s.isSilent)
				// The events may show a stale room that the counts did not.
				step.Detail = s.overload(step)
			}
		}
		if ctx.Err() != nil {
			break
		}
		if step.Detail == "" {
			// A room that is wrong with no sign of overload fails the run.
			if checks = found; len(failedOf(found...)) > 0 {
				step.Detail = failedOf(found...)[0].Detail
			}
		}
		step.Held = step.Detail == ""
		if s.report.Steps = append(s.report.Steps, step); !step.Held {
			break
		}
		s.report.RoomsHeld = step.Rooms
	}
	if m != nil {
		checks = append(checks, m.checks(ctx)...)
	}
	if s.report.RoomsHeld == 0 && len(s.report.Steps) > 0 {
		checks = append(checks, result.Check{Name: checkHeld, Detail: "the first did not: " + s.report.Steps[0].Detail})
	}
	return checks
}

// overload says why a step was too much, if it was.
func (s *servers) overload(step result.Step) string {
	limit := cmp.Or(s.rampP99, 100*time.Millisecond)
	switch fresh := s.stale.check(checkFresh, ""); {
	case !fresh.Passed:
		return fresh.Detail
	case step.Failed > 0:
		return fmt.Sprintf("%d requests failed", step.Failed)
	case step.Latency.P99 > float64(limit.Milliseconds()):
		return fmt.Sprintf("the p99 of a beat was %.0f ms, over %v", step.Latency.P99, limit)
	}
	return ""
}
