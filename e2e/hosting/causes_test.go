//go:build linux

package hosting

import (
	"debug/elf"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/usher-rooms/usher/internal/testing/must"
	"github.com/usher-rooms/usher/registry/api"
)

// wantRecord fails unless a process's record has a failed start with this cause.
func (s *studio) wantRecord(cause string) {
	s.t.Helper()
	stopped := s.processes("stopped")
	if !slices.ContainsFunc(stopped, func(p api.Process) bool {
		return *p.StopReason == api.StopStartFailed && strings.Contains(p.Error, cause)
	}) {
		s.t.Errorf("no record says %q: %s", cause, show(stopped))
	}
}

// foreignProgram is the example game, marked as being for IBM's mainframes.
func (s *studio) foreignProgram() string {
	s.t.Helper()
	if runtime.GOARCH == "s390x" {
		s.t.Skip("this is one")
	}
	code, err := os.ReadFile(binary("examplegame"))
	must.Do(s.t, err)
	const machineAt = 18
	code[machineAt], code[machineAt+1] = byte(elf.EM_S390), 0
	path := filepath.Join(s.dir, "foreign")
	must.Do(s.t, os.WriteFile(path, code, 0o700))
	return path
}

func TestProgramThatCannotRunNamesItsCause(t *testing.T) {
	s := newStudio(t)
	a := s.startAgent()
	for program, cause := range map[string]string{
		filepath.Join(s.dir, "missing"): `missing" does not exist`,
		s.foreignProgram():              "architecture, and this machine is " + runtime.GOARCH,
	} {
		s.deploy(api.DeploymentRequest{Command: []string{program}, Activate: api.ActivateNow})
		_, err := s.admin.Connection(s.ctx, fleet, s.create("table").Name, time.Minute)
		wantRefusal(t, err, api.ErrRoomDestroyed, cause)
		s.wantRecord(cause)
		for _, args := range [][]string{{"rooms", "create", fleet, "--region", region}, {"deploy", "--fleet", fleet, "--", program}} {
			if output, code := s.startCLI(args...).Wait(); code == 0 || !strings.Contains(output, cause) {
				t.Errorf("usher %q exited with %d:\n%s", args, code, output)
			}
		}
	}
	a.awaitCount(0)
}

func TestUnknownRegionAndFullPoolNameTheirCause(t *testing.T) {
	s := newStudio(t)
	a := s.startAgent("--memory-mb", "1000")
	s.deploy(api.DeploymentRequest{Command: game(), MemoryMB: 600})
	room := s.open("table")
	a.awaitCount(1)

	for where, cause := range map[string]string{"mars": "mars", region: "memory"} {
		_, err := s.admin.CreateRoom(s.ctx, fleet, api.RoomRequest{Region: where, Name: "refused"})
		wantRefusal(t, err, api.ErrNoCapacity, cause)
		s.wantRecord(cause)
		_, err = s.admin.Room(s.ctx, fleet, "refused")
		wantRefusal(t, err, api.ErrRoomNotFound, "")
	}

	must.Do(t, s.admin.DeleteRoom(s.ctx, fleet, "table"))
	s.awaitStop(room.Instance, api.StopEmpty)
	a.awaitCount(0) // the machine's record is written apart from the process's
	s.open("next")
}
