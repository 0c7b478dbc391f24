package agent

import (
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/rs/zerolog"

	"github.com/usher-rooms/usher/internal/agent/logfile"
	"github.com/usher-rooms/usher/internal/agent/runner"
	"github.com/usher-rooms/usher/internal/hosting/agentapi"
	"github.com/usher-rooms/usher/internal/testing/must"
	"github.com/usher-rooms/usher/internal/testing/testenv"
	"github.com/usher-rooms/usher/registry/api"
)

const portsInRig = 4

// rig is an agent between a fake front end and a fake runtime.
type rig struct {
	*testing.T
	usher   *fakeUsher
	runtime *fakeRuntime
	// makeRuntime gives the agent runtime, unless a test replaces it.
	makeRuntime runtimeMaker
	config      Config
	agent       *Agent
	low         int
	logged      guarded[string]
}

func (r *rig) Write(line []byte) (int, error) {
	r.logged.update(func(all *string) { *all += string(line) })
	return len(line), nil
}

// newRig has not started its agent.
func newRig(t *testing.T) *rig {
	r := &rig{T: t, usher: &fakeUsher{t: t}, runtime: new(fakeRuntime), low: freePorts()}
	server := httptest.NewServer(r.usher.handler())
	t.Cleanup(server.Close)
	r.makeRuntime = func(context.Context, Config, string) (runner.Runtime, error) { return r.runtime, nil }
	r.config = Config{
		URL: server.URL, Key: agentKey, DataDir: filepath.Join(t.TempDir(), "agent"), PingListen: noPing, CPU: 1, MemoryMB: 100,
		Ports: fmt.Sprintf("%d-%d", r.low, r.low+portsInRig-1), Log: zerolog.New(r),
	}
	return r
}

// freePorts returns the start of a range below those that the kernel gives out.
func freePorts() int {
	for {
		low := 12000 + rand.N(1000)*portsInRig
		if newPortPool(low, low+portsInRig-1, nil, nil).take(0, 1, 2, 3) != nil {
			return low
		}
	}
}

func (r *rig) tryStart() (*Agent, error) {
	a, err := start(r.Context(), r.config, r.makeRuntime)
	if err == nil {
		r.Cleanup(a.Stop)
	}
	return a, err
}

func (r *rig) start() *rig {
	r.Helper()
	var err error
	if r.agent, err = r.tryStart(); err != nil {
		r.Fatal(err)
	}
	return r
}

// restart stops the agent, lets something happen, and starts another, which has made no reports.
func (r *rig) restart(meanwhile func()) {
	r.Helper()
	r.agent.Stop()
	meanwhile()
	// A front end of its own keeps out the last agent's late calls.
	r.usher = &fakeUsher{t: r.T}
	server := httptest.NewServer(r.usher.handler())
	r.Cleanup(server.Close)
	r.config.URL = server.URL
	r.start()
}

func (r *rig) eventually(what string, happened func() bool) {
	r.Helper()
	testenv.Eventually(r, what, happened)
}

// order gives an order and waits until it is done.
func (r *rig) order(process string, order agentapi.Order) string {
	r.Helper()
	id := r.usher.send(process, order)
	r.eventually("the order to be done", func() bool { return len(r.usher.pending.get()) == 0 })
	return id
}

func (r *rig) orderStart(id string, d api.Deployment, rooms ...api.HostedRoom) {
	r.Helper()
	r.order(id, agentapi.Order{Do: agentapi.DoStart, Start: &agentapi.Start{Deployment: d, Rooms: rooms}})
}

// run starts a process and has it bind.
func (r *rig) run(id string, d api.Deployment, rooms ...api.HostedRoom) *fakeProcess {
	r.Helper()
	r.orderStart(id, d, rooms...)
	p := r.launched(id)
	p.status.set(runner.PortStatus{Bound: true})
	r.reaches(id, api.ProcessRunning)
	return p
}

func (r *rig) launched(id string) *fakeProcess {
	r.Helper()
	r.eventually(id+" to be started", func() bool { return r.runtime.find(id) != nil })
	return r.runtime.find(id)
}

// end has a process exit, and waits until its ports are free.
func (r *rig) end(p *fakeProcess, code int) agentapi.ProcessReport {
	r.Helper()
	p.exit(code)
	r.eventually("its release", func() bool {
		return len(r.agent.find(func(q *process) bool { return q.ID == p.spec.ID && !q.Holding && !q.ReportedAt.IsZero() })) == 1
	})
	return r.reaches(p.spec.ID, api.ProcessStopped)
}

// reported returns the first report of a process that matches.
func (r *rig) reported(id, what string, matches func(agentapi.ProcessReport) bool) agentapi.ProcessReport {
	r.Helper()
	r.eventually(id+" to be reported "+what, func() bool { return slices.ContainsFunc(r.usher.history(id), matches) })
	history := r.usher.history(id)
	return history[slices.IndexFunc(history, matches)]
}

func (r *rig) reaches(id string, status api.ProcessStatus) agentapi.ProcessReport {
	r.Helper()
	return r.reported(id, string(status), func(p agentapi.ProcessReport) bool { return p.Status == status })
}

// later waits for some more reports of a process, and returns the last.
func (r *rig) later(id string) agentapi.ProcessReport {
	r.Helper()
	n := len(r.usher.history(id)) + 3
	r.eventually("more reports of "+id, func() bool { return len(r.usher.history(id)) >= n })
	return r.usher.history(id)[n-1]
}

func (r *rig) machineShows(what string, matches func(agentapi.Machine) bool) {
	r.Helper()
	r.eventually("the machine to show "+what, func() bool {
		reports := r.usher.reports.get()
		return len(reports) > 0 && matches(reports[len(reports)-1].Machine)
	})
}

func (r *rig) equal(what string, got, want any) {
	r.Helper()
	if got, want := string(encode(got)), string(encode(want)); got != want {
		r.Fatalf("%s:\n got %.2000s want %.2000s", what, got, want)
	}
}

func room(name, session string) api.HostedRoom { return api.HostedRoom{Name: name, Session: session} }

func (p *fakeProcess) rooms() []api.HostedRoom {
	var file api.RoomsFile
	json.Unmarshal(must.Get(os.ReadFile(filepath.Join(p.spec.RoomsDir, runner.RoomsFile))), &file)
	return file.Rooms
}

func (p *fakeProcess) print(text string) {
	log := must.Get(logfile.Open(p.spec.Dir))
	log.Write([]byte(text))
	log.Close()
}
