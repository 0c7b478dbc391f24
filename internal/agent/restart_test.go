package agent

import (
	"errors"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/usher-rooms/usher/internal/agent/runner"
	"github.com/usher-rooms/usher/internal/hosting/agentapi"
	"github.com/usher-rooms/usher/registry/api"
)

func TestRestartAdoptsTheLivingAndReportsTheDead(t *testing.T) {
	r := newRig(t).start()
	lives, exits, vanishes := r.run("lives", api.Deployment{}, room("a", "1")), r.run("exits", api.Deployment{}), r.run("vanishes", api.Deployment{})
	r.order("lives", about(agentapi.DoOpen, room("b", "1")))
	before, machine := r.later("lives"), r.agent.ID
	r.restart(func() {
		exits.exit(3)
		vanishes.gone.set(true)
	})
	r.equal("machine", r.agent.ID, machine)
	r.equal("exit code", r.reaches("exits", api.ProcessStopped).ExitCode, 3)
	r.equal("first word of the vanished", r.usher.history("vanishes")[0].Failure, agentapi.FailureLost)
	after := r.usher.history("lives")[0]
	r.equal("survivor", []any{after.Status, after.Port, after.KeyHash, after.Rooms}, []any{before.Status, before.Port, before.KeyHash, before.Rooms})
	r.machineShows("one port used", func(m agentapi.Machine) bool { return m.Processes == 1 && m.Ports.Used == 1 })
	r.equal("signals and starts", []int{len(lives.graces.get()), len(r.runtime.started.get())}, []int{0, 3})
}

func TestBindWhileNoAgentRanIsInTheFirstReport(t *testing.T) {
	r := newRig(t).start()
	r.orderStart("p1", api.Deployment{})
	p := r.launched("p1")
	r.restart(func() { p.status.set(runner.PortStatus{Bound: true}) })
	r.later("p1")
	r.equal("status", r.usher.history("p1")[0].Status, api.ProcessRunning)
}

func TestProcessThatCannotBeAdoptedYetIsReportedAsItWas(t *testing.T) {
	r := newRig(t).start()
	p := r.run("p1", api.Deployment{IdleTimeoutMS: 100})
	r.restart(func() { r.runtime.adoptErr.set(errors.New("the engine is down")) })
	got := r.later("p1")
	r.equal("meanwhile", []any{got.Status, got.Port, got.IdleMS}, []any{api.ProcessRunning, r.low, 0})
	r.runtime.adoptErr.set(nil)
	r.equal("exit code", r.end(p, 4).ExitCode, 4)
}

func TestStopUnderWayContinuesWithWhatIsLeftOfItsGrace(t *testing.T) {
	r := newRig(t).start()
	p := r.run("p1", api.Deployment{StopGraceMS: 3_600_000})
	r.order("p1", agentapi.Order{Do: agentapi.DoStop})
	r.eventually("the signal", func() bool { return len(p.graces.get()) == 1 })
	r.restart(func() {})
	r.eventually("the next agent's signal", func() bool { return len(p.graces.get()) == 2 })
	if left := p.graces.get()[1]; left >= time.Hour || left < 50*time.Minute {
		t.Errorf("%v is left of an hour's grace", left)
	}
}

func TestStartThatARestartCutShortBeginsAgain(t *testing.T) {
	r := newRig(t).start()
	begun := r.stallStarts()
	r.orderStart("p1", api.Deployment{})
	begun()
	r.restart(func() { r.runtime.starting.set(nil) })
	r.equal("port", r.launched("p1").spec.Ports[0].Public, r.low)
}

func TestDataFolderThatTheAgentCannotKeepIsRefused(t *testing.T) {
	r := newRig(t).start()
	refuses := func(want string) {
		t.Helper()
		if _, err := r.tryStart(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	r.run("p1", api.Deployment{})
	refuses("another agent is using")
	r.agent.Stop()
	r.config.Runtime = api.RuntimeContainer
	refuses("keep --runtime process")
	r.config.Runtime = api.RuntimeProcess
	os.WriteFile(r.agent.folder.recordPath("p2"), []byte(`{"version":3,"ports":"new"}`), secret)
	refuses("newer usher")

	os.WriteFile(r.agent.folder.recordPath("p2"), nil, secret)
	r.equal("running beside a damaged record", r.start().agent.Running(), 1)
}
