package agent

import (
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/usher-rooms/usher/internal/agent/runner"
	"github.com/usher-rooms/usher/internal/hosting/agentapi"
	"github.com/usher-rooms/usher/registry/api"
)

func TestIdleTimeCountsFromTheLastSignOfUse(t *testing.T) {
	at := func(second int) time.Time { return time.Unix(int64(second), 0) }
	u := usage{activeAt: at(0)}
	for i, step := range []struct {
		status runner.PortStatus
		err    error
		idle   time.Duration
	}{
		{idle: 10},
		{status: runner.PortStatus{Connections: 1}},
		{}, // the connection may have closed just now
		{idle: 10},
		{status: runner.PortStatus{LastPacket: at(47)}, idle: 3},
		{status: runner.PortStatus{LastPacket: at(47)}, idle: 13},
		{err: errors.New("the engine is down")},
		{},
		{status: runner.PortStatus{LastPacket: at(47)}, idle: 10},
		{status: runner.PortStatus{LastPacket: at(101)}},
	} {
		if u.note(at(10*(i+1)), step.status, step.err); u.idle() != step.idle*time.Second {
			t.Errorf("look %d: idle for %v, want %d s", i+1, u.idle(), step.idle)
		}
	}
}

func TestProcessThatCannotBeWatchedIsInUse(t *testing.T) {
	r := newRig(t).start()
	p := r.run("p1", api.Deployment{IdleTimeoutMS: 200})
	r.reported("p1", "idle", func(p agentapi.ProcessReport) bool { return p.IdleMS >= 200 })
	p.status.set(runner.PortStatus{Bound: true, Connections: 2})
	r.equal("idle with players", r.reported("p1", "in use", func(p agentapi.ProcessReport) bool { return p.Connections == 2 }).IdleMS, 0)
	p.lookErr.set(errors.New("the engine is down"))
	p.status.set(runner.PortStatus{})
	r.eventually("a warning", func() bool { return strings.Contains(r.logged.get(), "cannot be watched") })
	got := r.later("p1")
	r.equal("unwatched", []any{got.Status, got.IdleMS, got.Connections}, []any{api.ProcessRunning, 0, 2})
}

func TestReportThatCouldStopAProcessFollowsAFreshLook(t *testing.T) {
	r := newRig(t).start()
	game := r.run("p1", api.Deployment{IdleTimeoutMS: 60_000})
	r.agent.Stop()
	p := r.agent.processes["p1"]
	p.running, p.changed = game, true
	p.use = usage{activeAt: time.Now().Add(-time.Hour), lookedAt: time.Now().Add(-lookEvery / 2)}
	game.status.set(runner.PortStatus{Bound: true, Connections: 1})
	r.agent.ctx = t.Context()
	r.agent.report()
	r.equal("idle", r.reported("p1", "in use", func(p agentapi.ProcessReport) bool { return p.Connections == 1 }).IdleMS, 0)
}

func TestOutageStopsNothingAndIsLoggedOnce(t *testing.T) {
	r := newRig(t).start()
	lives, dies := r.run("lives", api.Deployment{}), r.run("dies", api.Deployment{})
	r.usher.away.Store(true)
	r.eventually("the outage", func() bool { return strings.Contains(r.logged.get(), "usher is away") })
	dies.exit(1)
	r.eventually("some attempts", func() bool { return r.usher.refused.Load() > 5 })
	r.usher.away.Store(false)
	r.equal("exit code", r.reaches("dies", api.ProcessStopped).ExitCode, 1)
	r.equal("status", r.later("lives").Status, api.ProcessRunning)
	r.equal("signals", len(lives.graces.get()), 0)
	r.equal("warnings", strings.Count(r.logged.get(), "usher is away"), 1)
	taken := len(r.usher.history("dies"))
	r.later("lives")
	r.equal("reports of an end that was taken", len(r.usher.history("dies")), taken)
}

func TestProcessesThatUsherLostAreRestoredInReportsThatFit(t *testing.T) {
	r := newRig(t).start()
	sizes := map[string]int{"small": 20, "huge": 106}
	for id, n := range sizes {
		var rooms []api.HostedRoom
		for i := range n {
			rooms = append(rooms, api.HostedRoom{Name: fmt.Sprint(i), Config: []byte(`"` + strings.Repeat("x", 40_000) + `"`)})
		}
		r.run(id, api.Deployment{Version: 7}, rooms...)
	}
	// Both are then in the first report, and so fall due for restoring together.
	r.agent.Stop()
	var restored sync.Map
	r.usher.rule.set(func(p agentapi.ProcessReport) agentapi.Verdict {
		if p.Restore != nil {
			restored.Store(p.ID, true)
		}
		if _, known := restored.Load(p.ID); known {
			return agentapi.VerdictKeep
		}
		return agentapi.VerdictUnknown
	})
	r.start()
	for id, n := range sizes {
		got := r.reported(id, "for restoring", func(p agentapi.ProcessReport) bool { return p.Restore != nil }).Restore
		r.equal(id, []any{got.Deployment.Version, len(got.Rooms), got.Rooms[0].Config != nil, got.Rooms[n-1].Config != nil}, []any{7, n, true, id != "huge"})
		r.equal("restored again", r.later(id).Restore, nil)
		r.equal("signals", len(r.runtime.find(id).graces.get()), 0)
	}
}
