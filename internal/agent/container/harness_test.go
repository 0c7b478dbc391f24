package container

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/moby/moby/client"

	"github.com/usher-rooms/usher/internal/agent/logfile"
	"github.com/usher-rooms/usher/internal/agent/runner"
	"github.com/usher-rooms/usher/internal/testing/engineproc"
	"github.com/usher-rooms/usher/internal/testing/must"
	"github.com/usher-rooms/usher/internal/testing/testenv"
	"github.com/usher-rooms/usher/registry/api"
)

// Most tests share one engine, and one build of testdata/server.
var (
	shared    *engineproc.Engine
	baseImage string
	serverDir string
	serial    atomic.Int32
)

func TestMain(m *testing.M) {
	if err := withEngine(m); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func withEngine(m *testing.M) (err error) {
	if engineproc.Available() != nil {
		m.Run()
		return nil //nolint:nilerr // each test says what is missing
	}
	if serverDir, err = os.MkdirTemp("", "usher-server"); err != nil {
		return err
	}
	defer os.RemoveAll(serverDir)
	build := exec.Command("go", "build", "-buildvcs=false", "-ldflags=-s", "-o", serverDir, "./testdata/server")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	if said, err := build.CombinedOutput(); err != nil {
		return fmt.Errorf("%w: %s", err, said)
	}
	if shared, err = engineproc.Start(); err != nil {
		return err
	}
	if baseImage, err = shared.BaseImage(); err == nil {
		// The user's own logins stay out of the tests.
		os.Setenv("DOCKER_CONFIG", serverDir)
		m.Run()
	}
	if closed := shared.Close(); closed != nil {
		return closed
	}
	return err
}

func sharedHost(t *testing.T) string {
	t.Helper()
	if err := engineproc.Available(); err != nil {
		testenv.Missing(t, "a container engine", err)
	}
	return shared.Host
}

func open(t *testing.T, host string) *Runtime {
	t.Helper()
	r, err := New(t.Context(), Options{Engine: host, Machine: "m1", PublicHost: "127.0.0.1", Dir: t.TempDir()})
	if err != nil {
		t.Fatal(err)
	}
	return r
}

// server is a process of testdata/server, with a TCP port that is 7000 inside.
func server(t *testing.T, steps ...string) runner.Spec {
	n := int(serial.Add(1))
	return runner.Spec{
		ID: fmt.Sprint("p", n), Dir: t.TempDir(), RoomsDir: t.TempDir(), Build: "server", BuildDir: serverDir,
		Command: append([]string{"server"}, steps...), Ports: []runner.Port{port(7000, api.TransportTCP)},
	}
}

func port(inside int, transport api.Transport) runner.Port {
	return runner.Port{Public: shared.LowPort + int(serial.Add(1))%(shared.HighPort-shared.LowPort), Inside: inside, Transport: transport}
}

// ownBuild is a process of a new build of some files.
func ownBuild(t *testing.T, files map[string]string, command ...string) runner.Spec {
	spec := server(t)
	spec.Build, spec.BuildDir, spec.Command = "build-"+spec.ID, t.TempDir(), command
	for name, text := range files {
		os.MkdirAll(filepath.Dir(filepath.Join(spec.BuildDir, name)), 0o700)
		os.WriteFile(filepath.Join(spec.BuildDir, name), []byte(text), 0o700)
	}
	return spec
}

func contents(path ...string) string { return string(must.Get(os.ReadFile(filepath.Join(path...)))) }

// running is a process that is waited for, as an agent does.
type running struct {
	runner.Process
	// letGo is the agent's end.
	letGo func()
	done  chan struct{}
	exit  runner.Exit
	err   error
}

func supervise(t *testing.T, begin func(context.Context, runner.Spec) (runner.Process, error), spec runner.Spec) *running {
	t.Helper()
	p, err := begin(t.Context(), spec)
	if err != nil {
		t.Fatalf("%v\n%s", err, logOf(spec))
	}
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Minute)
	r := &running{Process: p, done: make(chan struct{})}
	r.letGo = sync.OnceFunc(func() { cancel(); <-r.done })
	t.Cleanup(r.letGo)
	go func() {
		defer close(r.done)
		r.exit, r.err = p.Wait(ctx)
	}()
	return r
}

// ends waits for an exit code, and removes the container.
func (r *running) ends(t *testing.T, code int) {
	t.Helper()
	if <-r.done; r.err != nil || r.exit.Code != code {
		t.Fatalf("it ended with %+v, %v; want code %d", r.exit, r.err, code)
	}
	if err := r.Remove(t.Context()); err != nil {
		t.Fatal(err)
	}
}

func (r *running) shows(t *testing.T, what string, wanted func(runner.PortStatus) bool) {
	t.Helper()
	testenv.Eventually(t, what, func() bool { status, err := r.Look(); return err == nil && wanted(status) })
}

func bound(s runner.PortStatus) bool { return s.Bound }

// release lets a server past its step await=name.
func release(spec runner.Spec, name string) {
	os.WriteFile(filepath.Join(spec.RoomsDir, name), nil, 0o644)
}

func logOf(spec runner.Spec) (text string) {
	for offset, more := int64(0), true; more; {
		var data []byte
		data, offset, more, _ = logfile.Read(spec.Dir, offset, 1<<20)
		text += string(data)
	}
	return text
}

func awaitLog(t *testing.T, spec runner.Spec, text string) {
	t.Helper()
	testenv.Eventually(t, text+" in the log", func() bool { return strings.Contains(logOf(spec), text) })
}

func has(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from:\n%s", part, text)
		}
	}
}

func leavesNoContainer(t *testing.T, r *Runtime, spec runner.Spec) {
	t.Helper()
	only := client.ContainerListOptions{All: true, Filters: client.Filters{}.Add("label", processLabel+"="+spec.ID)}
	testenv.Eventually(t, "the container to go", func() bool {
		list, err := r.engine.ContainerList(t.Context(), only)
		return err == nil && len(list.Items) == 0
	})
}
