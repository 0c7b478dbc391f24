package watch

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"os/exec"
	"syscall"
	"testing"
	"time"

	"github.com/usher-rooms/usher/internal/agent/runner"
	"github.com/usher-rooms/usher/internal/testing/testenv"
	"github.com/usher-rooms/usher/internal/testing/testenv/puppet"
	"github.com/usher-rooms/usher/registry/api"
)

// server is a puppet that is the child of a wrapper script.
type server struct {
	*testing.T
	cmd     *exec.Cmd
	steps   io.Writer
	answers *bufio.Scanner
}

func startServer(t *testing.T, attr syscall.SysProcAttr) *server {
	cmd := exec.Command("sh", append([]string{"-c", `"$@"; :`, "wrapper"}, puppet.Command()...)...)
	attr.Setpgid, cmd.SysProcAttr = true, &attr
	steps, _ := cmd.StdinPipe()
	answers, _ := cmd.StdoutPipe()
	if err := cmd.Start(); err != nil {
		testenv.Missing(t, "the right to start such a process", err)
	}
	s := &server{t, cmd, steps, bufio.NewScanner(answers)}
	t.Cleanup(s.kill)
	return s
}

func (s *server) kill() {
	if s.cmd.ProcessState == nil {
		syscall.Kill(-s.cmd.Process.Pid, syscall.SIGKILL)
		s.cmd.Wait()
	}
}

func (s *server) do(words ...any) {
	s.Helper()
	if fmt.Fprintln(s.steps, words...); !s.answers.Scan() {
		s.Fatal("the server could not", words)
	}
}

func (s *server) watch(open func(int, []runner.Port) *Watcher, ports ...runner.Port) *Watcher {
	w := open(s.cmd.Process.Pid, ports)
	s.Cleanup(w.Close)
	return w
}

func newPort(t *testing.T, network, host string) (port runner.Port, address string) {
	port = runner.Port{Inside: puppet.Port(t), Transport: api.Transport(network)}
	return port, net.JoinHostPort(host, fmt.Sprint(port.Inside))
}

func bothFamilies(t *testing.T, test func(t *testing.T, host string)) {
	t.Parallel()
	t.Run("IPv4", func(t *testing.T) { test(t, "127.0.0.1") })
	t.Run("IPv6", func(t *testing.T) {
		l, err := net.Listen("tcp", "[::1]:0")
		if err != nil {
			t.Skip("this machine has no IPv6:", err)
		}
		l.Close()
		test(t, "::1")
	})
}

// settled looks once every shared reading from before the call is too old.
func settled(t *testing.T, w *Watcher) runner.PortStatus {
	t.Helper()
	time.Sleep(recent + time.Millisecond)
	status, err := w.Look()
	if err != nil {
		t.Fatal(err)
	}
	return status
}

func expect(t *testing.T, w *Watcher, want runner.PortStatus) {
	t.Helper()
	got := settled(t, w)
	if got.Misbound = ""; got != want {
		t.Fatalf("saw %+v, want %+v", got, want)
	}
}
