//go:build linux

package hosting

import (
	"sync"

	"github.com/moby/moby/api/types/container"
	docker "github.com/moby/moby/client"

	"github.com/usher-rooms/usher/e2e/internal/harness"
	"github.com/usher-rooms/usher/internal/testing/engineproc"
	"github.com/usher-rooms/usher/internal/testing/must"
	"github.com/usher-rooms/usher/internal/testing/testenv"
)

// sharedEngine runs for as long as any test uses it.
var sharedEngine struct {
	sync.Mutex
	*engineproc.Engine
	baseImage string
	users     int
}

// engine is one test's use of the shared engine.
type engine struct {
	*docker.Client
	s               *studio
	host, baseImage string
}

func (s *studio) useEngine() *engine {
	s.t.Helper()
	if err := engineproc.Available(); err != nil {
		testenv.Missing(s.t, "a container engine", err)
	}
	shared := &sharedEngine
	shared.Lock()
	defer shared.Unlock()
	var err error
	if shared.users == 0 {
		shared.Engine, err = engineproc.Start()
		must.Do(s.t, err)
		shared.baseImage, err = shared.BaseImage()
	}
	shared.users++
	s.t.Cleanup(func() {
		shared.Lock()
		defer shared.Unlock()
		if shared.users--; shared.users == 0 {
			must.Do(s.t, shared.Close())
		}
	})
	must.Do(s.t, err)
	c, err := docker.New(docker.WithHost(shared.Host))
	must.Do(s.t, err)
	s.t.Cleanup(func() { c.Close() })
	return &engine{c, s, shared.Host, shared.baseImage}
}

// startAgent starts one that reaches the engine at an address.
func (e *engine) startAgent(address string) *agent {
	e.s.t.Helper()
	a := e.s.startAgent("--runtime", "container", "--engine", address)
	e.expectNoneLeft(a)
	return a
}

// expectNoneLeft fails the test if a container outlasts its process.
func (e *engine) expectNoneLeft(a *agent) {
	e.s.t.Cleanup(func() {
		if e.s.t.Failed() {
			return
		}
		await(e.s, "the last container to go", func() ([]container.Summary, error) {
			harness.StopProcesses(e.s.ctx, e.s.admin)
			return e.containers("usher.machine=" + a.id)
		}, func(left []container.Summary) bool { return len(left) == 0 })
	})
}

func (e *engine) containers(label string) ([]container.Summary, error) {
	list, err := e.ContainerList(e.s.ctx, docker.ContainerListOptions{All: true, Filters: docker.Filters{}.Add("label", label)})
	return list.Items, err
}

// containerOf fails unless a process has exactly one.
func (e *engine) containerOf(process string) container.InspectResponse {
	e.s.t.Helper()
	// A list can fail while another test's container is being removed.
	list := await(e.s, "one container of "+process, func() ([]container.Summary, error) { return e.containers("usher.process=" + process) },
		func(list []container.Summary) bool { return len(list) == 1 })
	found, err := e.ContainerInspect(e.s.ctx, list[0].ID, docker.ContainerInspectOptions{})
	must.Do(e.s.t, err)
	return found.Container
}

// deployGame uploads the example game as a bare binary.
func (s *studio) deployGame(flags ...string) {
	s.t.Helper()
	s.cli(append([]string{"deploy", "--fleet", fleet, "--activate", "now", binary("examplegame")}, flags...)...)
}
