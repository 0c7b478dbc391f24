package container

import (
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/moby/moby/client"

	"github.com/usher-rooms/usher/internal/agent/runner"
	"github.com/usher-rooms/usher/internal/testing/must"
	"github.com/usher-rooms/usher/internal/testing/testenv"
	"github.com/usher-rooms/usher/registry/api"
)

func echo(t *testing.T, network string, p runner.Port) net.Conn {
	t.Helper()
	conn := must.Get(net.Dial(network, fmt.Sprint("127.0.0.1:", p.Public)))
	t.Cleanup(func() { conn.Close() })
	conn.SetDeadline(time.Now().Add(time.Minute))
	conn.Write([]byte("hi"))
	if _, err := io.ReadFull(conn, make([]byte, 2)); err != nil {
		t.Fatal(err)
	}
	return conn
}

func TestH14PublishedPortIsNotBoundUntilTheServerBinds(t *testing.T) {
	t.Parallel()
	r := open(t, sharedHost(t))
	spec := server(t, "udp=7001", "say=waiting", "await=go", "tcp=7000")
	spec.Ports = append(spec.Ports, port(7001, api.TransportUDP))
	p := supervise(t, r.Start, spec)
	awaitLog(t, spec, "waiting")
	if status, err := p.Look(); err != nil || status != (runner.PortStatus{}) {
		t.Fatalf("before the bind it shows %+v, %v", status, err)
	}
	release(spec, "go")
	p.shows(t, "the bind", bound)
	conn := echo(t, "tcp", spec.Ports[0])
	p.shows(t, "a connection and no packet", func(s runner.PortStatus) bool { return s.Connections == 1 && s.LastPacket.IsZero() })
	conn.Close()
	echo(t, "udp", spec.Ports[1])
	p.shows(t, "a packet and no connection", func(s runner.PortStatus) bool { return s.Connections == 0 && !s.LastPacket.IsZero() })

	for _, bindings := range must.Get(r.inspect(t.Context(), r.name(spec))).NetworkSettings.Ports {
		if len(bindings) != 1 || !bindings[0].HostIP.IsLoopback() {
			t.Errorf("a port is published on %v", bindings)
		}
	}
	gateway := must.Get(r.Gateway(t.Context()))
	has(t, fmt.Sprint(must.Get(net.InterfaceAddrs())), gateway.String()+"/")

	p.Stop(time.Hour)
	p.ends(t, 143)
	leavesNoContainer(t, r, spec)
}

func TestCommandAndVariablesArriveAsDataAndRoomsAreReadOnly(t *testing.T) {
	t.Parallel()
	r := open(t, sharedHost(t))
	const odd = "$(id) `id` \"a b\" ; *,=\n\\ é "
	spec := server(t, "say="+odd, "env=ODD", "env=DOCKER_CONFIG", "cat=$USHER_ROOMS_FILE", "write=$USHER_ROOMS_FILE",
		"write=/tmp/scratch", "cat=/proc/self/status", "exit=3")
	spec.Env = []string{"ODD=" + odd}
	spec.RoomsDir = filepath.Join(spec.RoomsDir, "a b:c")
	os.Mkdir(spec.RoomsDir, 0o700)
	os.WriteFile(filepath.Join(spec.RoomsDir, runner.RoomsFile), []byte(`{"rooms":[]}`), 0o644)
	supervise(t, r.Start, spec).ends(t, 3)
	has(t, logOf(spec), odd+"\n", fmt.Sprintf("ODD=%q", odd), `DOCKER_CONFIG=""`, `{"rooms":[]}`, "read-only file system",
		"write /tmp/scratch <nil>", "NoNewPrivs:\t1")
}

func TestLimitsAreEnforced(t *testing.T) {
	t.Parallel()
	r := open(t, sharedHost(t))
	spec := server(t, "cat=/sys/fs/cgroup/cpu.max", "cat=/sys/fs/cgroup/cpu/cpu.cfs_quota_us", "write=$USHER_ROOMS_FILE", "await=go", "eat=200", "exit=0")
	spec.CPU, spec.MemoryMB = 0.75, 48
	p := supervise(t, r.Start, spec)
	awaitLog(t, spec, "read-only file system")
	release(spec, "go")
	p.ends(t, 137)
	has(t, p.exit.Cause, "out of memory", "48 MB")
	has(t, logOf(spec), "75000")
}

func TestServerThatIgnoresSIGTERMIsKilledAtTheShortestGrace(t *testing.T) {
	t.Parallel()
	r := open(t, sharedHost(t))
	p := supervise(t, r.Start, server(t, "deaf", "tcp=7000"))
	p.shows(t, "the bind", bound)
	p.Stop(time.Hour)
	p.Stop(100 * time.Millisecond)
	p.ends(t, 137)
	if p.exit.Cause != runner.CauseKilled {
		t.Errorf("the cause is %q", p.exit.Cause)
	}
}

func TestServerWithoutHandlerStopsOnSIGTERM(t *testing.T) {
	t.Parallel()
	r := open(t, sharedHost(t))
	// Go always handles SIGTERM, and a shell does not.
	spec := server(t)
	spec.Build, spec.Image, spec.Command = "", baseImage, []string{"sh", "-c", "echo up; read line < /run/usher/pipe"}
	if said, err := exec.Command("mkfifo", filepath.Join(spec.RoomsDir, "pipe")).CombinedOutput(); err != nil {
		t.Fatal(err, said)
	}
	p := supervise(t, r.Start, spec)
	awaitLog(t, spec, "up")
	p.Stop(time.Hour)
	p.ends(t, 143)
}

func TestTakenPortIsTheMachinesFault(t *testing.T) {
	t.Parallel()
	r := open(t, sharedHost(t))
	spec := server(t)
	defer must.Get(net.Listen("tcp", fmt.Sprint("127.0.0.1:", spec.Ports[0].Public))).Close()
	if _, err := r.Start(t.Context(), spec); !errors.Is(err, runner.ErrMachine) {
		t.Fatal(err)
	}
	leavesNoContainer(t, r, spec)
}

// counted checks that a log has each line of the step count=n once, and each stream in order.
func counted(t *testing.T, log string, n int) {
	t.Helper()
	next := [2]int{0, 1}
	for line := range strings.Lines(log) {
		var of, i int
		if _, err := fmt.Sscanf(line, "%d %d\n", &of, &i); err == nil && of == n {
			if i != next[i%2] {
				t.Fatalf("line %d of %d came where %d was due", i, n, next[i%2])
			}
			next[i%2] += 2
		}
	}
	if next != [2]int{n, n + 1} {
		t.Fatalf("of %d lines, the log ends before %v", n, next)
	}
}

func TestAdoptedContainerKeepsItsLogAndExitCode(t *testing.T) {
	t.Parallel()
	host := sharedHost(t)
	long := strings.Repeat("~", 50_000)
	spec := server(t, "tcp=7000", "count=100", "await=long", "say="+long, "await=a", "count=200", "await=b", "count=300", "exit=7")
	p := supervise(t, open(t, host).Start, spec)

	stale := p.Process.(*process).record()
	awaitLog(t, spec, "100 98")
	awaitLog(t, spec, "100 99")
	release(spec, "long")
	awaitLog(t, spec, "~\n")
	p.letGo()
	// An agent that is killed has copied more than it has noted.
	stale.save(spec.Dir)

	release(spec, "a")
	p = supervise(t, open(t, host).Adopt, spec)
	p.shows(t, "the bind", bound)
	awaitLog(t, spec, "200 199")
	p.letGo()

	release(spec, "b")
	testenv.Eventually(t, "the exit", func() bool { return !stale.alive() })
	supervise(t, open(t, host).Adopt, spec).ends(t, 7)
	for _, n := range []int{100, 200, 300} {
		counted(t, logOf(spec), n)
	}
	if n := strings.Count(logOf(spec), "~"); n != len(long) || !strings.Contains(logOf(spec), long) {
		t.Errorf("the long line is broken, and has %d bytes", n)
	}
	// The agent may die between Remove and its own note of the exit.
	if exit, err := must.Get(open(t, host).Adopt(t.Context(), spec)).Wait(t.Context()); err != nil || exit.Code != 7 {
		t.Errorf("after Remove: %+v, %v", exit, err)
	}
}

func TestEnginesLogIsBoundedAndOutputGoesOnPastIt(t *testing.T) {
	t.Parallel()
	r := open(t, sharedHost(t))
	spec := server(t, "say=first", "await=a", "flood=40", "tcp=7000", "await=b", "say=last")
	p := supervise(t, r.Start, spec)
	awaitLog(t, spec, "first")
	release(spec, "a")
	p.shows(t, "the bind", bound)
	kept := must.Get(r.engine.ContainerLogs(t.Context(), r.name(spec), client.ContainerLogsOptions{ShowStdout: true}))
	defer kept.Close()
	if size, _ := io.Copy(io.Discard, kept); size > 33<<20 {
		t.Errorf("the engine keeps %d bytes", size)
	}
	release(spec, "b")
	awaitLog(t, spec, "last\n")
	p.Stop(time.Hour)
	p.ends(t, 143)
}

func TestH5ContainerRemovedWhileTheAgentIsDownIsGone(t *testing.T) {
	t.Parallel()
	r := open(t, sharedHost(t))
	spec := server(t)
	supervise(t, r.Start, spec).letGo()
	if err := r.remove(t.Context(), r.name(spec)); err != nil {
		t.Fatal(err)
	}
	// Nor does a stranger pass for it, even with the right start time.
	rec := must.Get(loadRecord(spec.Dir))
	rec.PID, rec.Started = os.Getpid(), must.Get(startTime(os.Getpid(), ""))
	rec.save(spec.Dir)
	if _, err := r.Adopt(t.Context(), spec); !errors.Is(err, runner.ErrGone) {
		t.Fatal(err)
	}
}

func TestAdoptFindsOrClearsWhatAnUnfinishedStartMade(t *testing.T) {
	t.Parallel()
	r := open(t, sharedHost(t))
	made, started := server(t), server(t, "say=early", "tcp=7000")
	for _, spec := range []runner.Spec{made, started} {
		image := must.Get(r.image(t.Context(), spec, io.Discard))
		must.Get(r.engine.ContainerCreate(t.Context(), must.Get(r.settings(spec, image, true))))
	}
	must.Get(r.engine.ContainerStart(t.Context(), r.name(started), client.ContainerStartOptions{}))

	if _, err := r.Adopt(t.Context(), made); !errors.Is(err, runner.ErrGone) {
		t.Fatal(err)
	}
	leavesNoContainer(t, r, made)
	p := supervise(t, r.Adopt, started)
	p.shows(t, "the bind", bound)
	p.Stop(time.Hour)
	p.ends(t, 143)
	has(t, logOf(started), "early")
}

func TestNewerRecordIsRefused(t *testing.T) {
	dir := t.TempDir()
	os.WriteFile(filepath.Join(dir, recordFile), []byte(`{"version":2,"pid":"other"}`), 0o600)
	_, err := new(Runtime).Adopt(t.Context(), runner.Spec{Dir: dir})
	has(t, fmt.Sprint(err), "version 2", "upgrade usher")
}
