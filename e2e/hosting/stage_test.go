//go:build linux

package hosting

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/usher-rooms/usher/internal/testing/must"
	"github.com/usher-rooms/usher/internal/testing/testenv"
	"github.com/usher-rooms/usher/registry/api"
)

// withAndWithoutSDK runs a test twice, and gives it the flags for the game.
func withAndWithoutSDK(t *testing.T, test func(t *testing.T, flags ...string)) {
	t.Parallel()
	t.Run("sdk", func(t *testing.T) { test(t) })
	t.Run("no-sdk", func(t *testing.T) { test(t, "--no-sdk") })
}

// script is a command that runs shell text, in which "$@" is the rest.
func script(text string, rest ...string) []string {
	return append([]string{"/bin/sh", "-c", text, "sh"}, rest...)
}

// gate makes a server as slow to end as a test needs, on any machine.
type gate struct {
	t   *testing.T
	dir string
}

func (s *studio) newGate() gate {
	dir, err := os.MkdirTemp(s.dir, "gate")
	must.Do(s.t, errors.Join(err, os.Chmod(dir, 0o755)))
	return gate{s.t, dir}
}

// after runs a command, and then keeps its process alive until the gate is open for it.
func (g gate) after(command []string) []string {
	const text = `trap : TERM; gate=$1; shift; "$@"; until [ -e "$gate/all" ] || [ -e "$gate/$USHER_INSTANCE" ]; do sleep 0.1; done`
	return script(text, append([]string{g.dir}, command...)...)
}

// open takes a process's id, or "all".
func (g gate) open(id string) { must.Do(g.t, os.WriteFile(filepath.Join(g.dir, id), nil, 0o600)) }

// awaitReports lets usher hear the agent twice more, so that what it should not do has had its chance.
func (a *agent) awaitReports() (last api.Machine) {
	a.s.t.Helper()
	for range 3 {
		before := last.LastContactAt
		last = a.awaitMachine("a report", func(m api.Machine) bool { return m.LastContactAt != before })
	}
	return last
}

// awaitCount waits until the machine counts so many processes, and a port for each.
func (a *agent) awaitCount(n int) {
	a.s.t.Helper()
	a.awaitMachine(fmt.Sprint("a count of ", n), func(m api.Machine) bool { return m.Processes == n && m.Ports.Used == float64(n) })
}

// awaitGone waits until nothing runs of a process, or with "" of any.
func (a *agent) awaitGone(id string) {
	a.s.t.Helper()
	testenv.Eventually(a.s.t, "the end of the server and its shim", func() bool { return len(a.servers(id))+len(a.shims(id)) == 0 })
}

// crash kills a process with its shim, which leaves no word of how it ended.
func (a *agent) crash(id string) {
	a.s.t.Helper()
	signalAll(append(a.shims(id), a.servers(id)...), syscall.SIGKILL)
	a.awaitGone(id)
}

// pid returns that of a server which has no child.
func (a *agent) pid(id string) int {
	a.s.t.Helper()
	found := a.servers(id)
	if len(found) != 1 {
		a.s.t.Fatalf("process %s is %v", id, found)
	}
	return found[0].PID
}

// enter reserves a seat, and takes it as soon as the room is active.
func (s *studio) enter(name, who string) (api.Room, *player) {
	s.t.Helper()
	ticket := s.ticket(name, who)
	room := s.connect(name)
	return room, s.join(room, ticket)
}

// wantUntouched fails unless a room is active in the same placement as before.
func (s *studio) wantUntouched(before api.Room) {
	s.t.Helper()
	now, p := s.room(before.Name), s.process(before.Instance)
	if now.Status != api.StatusActive || now.Instance != before.Instance || now.Session != before.Session || p.Status != api.ProcessRunning {
		s.t.Fatalf("the room was %s\nand is %s\nin %s", show(before), show(now), show(p))
	}
}

func (s *studio) awaitEnd(name, reason string) {
	s.t.Helper()
	if room := s.awaitStatus(name, api.StatusDestroyed); room.EndReason != reason {
		s.t.Fatalf("want an end as %s: %s", reason, show(room))
	}
}

func wantRefusal(t *testing.T, err error, code api.Code, words string) {
	t.Helper()
	if !errors.Is(err, code) || !strings.Contains(err.Error(), words) {
		t.Errorf("got %v, want %s with %q", err, code, words)
	}
}
