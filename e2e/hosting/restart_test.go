//go:build linux

package hosting

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/usher-rooms/usher/e2e/internal/harness"
	"github.com/usher-rooms/usher/internal/testing/must"
	"github.com/usher-rooms/usher/registry/api"
)

func TestReturningAgentReportsTheDeadAndLeavesTheSurvivor(t *testing.T) {
	s := newStudio(t)
	a := s.startAgent()
	s.deploy(api.DeploymentRequest{Command: game()})
	killed, vanished := s.open("killed"), s.open("vanished")
	survivor, ann := s.enter(s.create("survivor").Name, "ann")
	pid := a.pid(survivor.Instance)

	a.Kill()
	signalAll(a.servers(killed.Instance), syscall.SIGKILL)
	a.awaitGone(killed.Instance)
	a.crash(vanished.Instance)
	ann.ping()
	a.restart()

	if p := s.awaitStop(killed.Instance, api.StopCrashed); show(p.ExitCode) != "137" {
		t.Errorf("the killed process is %s", show(p))
	}
	s.awaitEnd("killed", "crashed")
	s.awaitStop(vanished.Instance, api.StopLost)
	s.awaitEnd("vanished", "lost")
	a.awaitCount(1)
	if bound := slices.Compact(harness.BoundPorts(a.low, a.high)); !slices.Equal(bound, []int{survivor.Connect.Port}) {
		t.Errorf("the bound ports are %v, and the survivor has %d", bound, survivor.Connect.Port)
	}
	ann.ping()
	s.wantUntouched(survivor)
	if now := a.pid(survivor.Instance); now != pid {
		t.Errorf("the survivor was %d, and is %d", pid, now)
	}
}

func TestExitCodeTellsExitFromCrashAndNeitherIsRestarted(t *testing.T) {
	s := newStudio(t)
	a := s.startAgent()
	s.deploy(api.DeploymentRequest{Command: script(`"$@"; exit "$USHER_ROOM"`, game("--no-sdk", "--matches", "1")...)})
	for code, reason := range map[string]api.StopReason{"0": api.StopExited, "1": api.StopCrashed} {
		room := s.open(code)
		s.join(room, "ann").say("end")
		p := s.awaitStop(room.Instance, reason)
		if show(p.ExitCode) != code || reason == api.StopCrashed && !strings.Contains(p.LogTail, "the match in room") {
			t.Errorf("after exit code %s, the process is %s", code, show(p))
		}
		s.awaitEnd(code, string(reason))
		_, err := s.admin.Connection(s.ctx, fleet, code, 0)
		wantRefusal(t, err, api.ErrRoomDestroyed, string(reason))
	}
	a.awaitReports()
	if all, left := s.processes(""), a.leftovers(); len(all) != 2 || len(left) > 0 {
		t.Errorf("the processes are %s, and the machine has %v", show(all), left)
	}
}

func TestAdoptedServerIsStoppedOnlyWhenItsChildIsGoneToo(t *testing.T) {
	s := newStudio(t)
	a := s.startAgent()
	s.deploy(api.DeploymentRequest{
		Command: script(`trap "" TERM; setsid sleep 600 & trap - TERM; exec "$@"`, game()...), StopGraceMS: ms(2000),
	})
	room, ann := s.enter(s.create("table").Name, "ann")
	pids := func() (list []int) {
		for _, p := range append(a.servers(""), a.shims("")...) {
			list = append(list, p.PID)
		}
		return list
	}
	before := pids()

	a.restart()
	a.awaitReports()
	if now := pids(); len(before) != 3 || !slices.Equal(now, before) {
		t.Fatalf("the server, its child and its shim were %v, and are %v", before, now)
	}
	ann.ping()
	s.wantUntouched(room)

	must.Do(t, s.admin.DeleteRoom(s.ctx, fleet, "table"))
	s.awaitStop(room.Instance, api.StopEmpty)
	if left := a.servers(""); len(left) > 0 {
		t.Errorf("the process is stopped, and these run: %v", left)
	}
}

func TestStrangerWithTheRecordedPIDGetsNoSignal(t *testing.T) {
	s := newStudio(t)
	a := s.startAgent()
	s.deploy(api.DeploymentRequest{Command: game()})
	room := s.open("table")
	a.Kill()
	a.crash(room.Instance)

	// Like a shim, it leads a session.
	stranger := s.Start(nil, "setsid", "/bin/sleep", "600")
	path := filepath.Join(a.dir, "processes", room.Instance, "shim.json")
	text, err := os.ReadFile(path)
	must.Do(t, err)
	var record map[string]json.RawMessage
	must.Do(t, json.Unmarshal(text, &record))
	if record["pid"] == nil {
		t.Fatalf("the record has no PID: %s", text)
	}
	record["pid"] = fmt.Append(nil, stranger.Cmd.Process.Pid)
	must.Do(t, os.WriteFile(path, []byte(show(record)), 0o600))

	a.restart()
	s.awaitEnd("table", "lost")
	s.awaitStop(room.Instance, api.StopLost)
	a.awaitCount(0)
	a.awaitReports()
	if stranger.HasExited() {
		t.Errorf("the stranger ended: %v", stranger.Cmd.ProcessState)
	}
}
