//go:build linux

package hosting

import (
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/usher-rooms/usher/e2e/internal/harness"
	"github.com/usher-rooms/usher/internal/testing/must"
	"github.com/usher-rooms/usher/internal/testing/testenv"
	"github.com/usher-rooms/usher/registry/api"
)

func TestRoomThatFailsToWakeIsSuspendedAgain(t *testing.T) {
	s := newSite(t, api.RuntimeProcess)
	s.release(nil, "", s.stock())
	s.suspend(s.open("table"))
	s.deploy(api.DeploymentRequest{Command: []string{"/no/such/program"}, Activate: api.ActivateNow})

	_, err := s.admin.Connection(s.ctx, fleet, "table", time.Minute)
	wantRefusal(t, err, api.ErrNoCapacity, "does not exist")
	if room := s.room("table"); room.Status != api.StatusSuspended || !strings.Contains(room.Error, "does not exist") {
		t.Fatalf("the room is %s", show(room))
	}
	s.cli("deploy", "--fleet", fleet, "--rollback")
	s.connect("table")
}

func TestVersionThatCrashesSoonAfterItsBindFailsItsTrial(t *testing.T) {
	s := newSite(t, api.RuntimeProcess)
	s.release(nil, "", s.stock())
	s.fails(s.deployLine(nil, "", s.stock("-lasts", "500ms")), "exited with code 1", "takes no players")
	if room := s.open("table"); *room.Version != 1 {
		t.Errorf("a new room is %s", show(room))
	}

	s.release(nil, "", s.stock("-lasts", "500ms"))
	s.awaitStop(s.create("crashes").Instance, api.StopCrashed)
	if listed := s.cli("deployments", fleet); !strings.Contains(listed, "Version 3 failed to start (1 in a row") {
		t.Errorf("the deployments are:\n%s", listed)
	}
}

func TestFirstDeployFailsWithItsCause(t *testing.T) {
	s := newSite(t, api.RuntimeProcess)
	s.fails([]string{"deploy", "--fleet", fleet, "--", "/no/such/program"}, "does not exist")
	s.fails([]string{"deploy", "--fleet", "other", "--image", "localhost/arena:1"}, "runtime")
	_, err := s.admin.CreateRoom(s.ctx, fleet, api.RoomRequest{Region: region})
	wantRefusal(t, err, api.ErrNoDeployment, "")
}

func (s *studio) awaitSpare(other string) api.Process {
	s.t.Helper()
	return await(s, "a spare", func() ([]api.Process, error) { return s.processes("running"), nil },
		func(all []api.Process) bool { return len(all) > 0 && all[0].Rooms == 0 && all[0].ID != other })[0]
}

func TestSpareThatCannotLearnAConfigIsNotUsedForOne(t *testing.T) {
	s := newSite(t, api.RuntimeProcess)
	s.release(nil, "--warm local=1", s.stock())
	spare := s.awaitSpare("")
	s.wantAnswer(s.openWith("dust", `{"map":"dust"}`), `{"map":"dust"}`, "env USHER_ROOM_CONFIG")
	if room := s.open("any"); room.Instance != spare.ID {
		t.Errorf("a room with no config went to %s, and not to the spare", room.Instance)
	}
}

func TestSpareThatFollowsItsRoomsFileTakesARoomWithAConfig(t *testing.T) {
	s := newSite(t, api.RuntimeProcess)
	s.release(nil, "--warm local=1 --follows-rooms-file", s.stock())
	spare := s.awaitSpare("")
	if room := s.openWith("dust", `{"map":"dust"}`); room.Instance != spare.ID || !strings.Contains(s.answer(room, "read $USHER_ROOMS_FILE"), `{"map":"dust"}`) {
		t.Errorf("the room is %s, and the spare was %s", show(room), spare.ID)
	}
}

func TestUploadIsRefusedWhileFrontEndsHaveFoldersOfTheirOwn(t *testing.T) {
	s := &site{studio: newStudio(t)}
	other := s.Start([]string{"USHER_ADMIN_KEY=" + adminKey}, binary("usher"),
		"serve", "--listen", "127.0.0.1:0", "--redis", s.redis.URL(), "--data-dir", filepath.Join(s.dir, "apart"))
	url := other.Await(`"url":"(http://[^"]+)"`)
	s.fails(s.deployLine(nil, "--url "+url, s.stock()), "one shared --data-dir")
	s.fails(s.deployLine(nil, "", s.stock()), "one shared --data-dir", "apart")

	must.Do(t, other.Cmd.Process.Signal(syscall.SIGTERM))
	other.Wait()
	s.startFrontEnd()
	testenv.Eventually(t, "an upload", func() bool {
		_, code := s.startCLI(s.deployLine(nil, "", s.stock())...).Wait()
		return code == 0
	})
}

func TestAgentAdoptsTheProcessesOfTheLastRelease(t *testing.T) {
	released := harness.BuildReleased(t)
	onMachines(t, func(t *testing.T, s *site) {
		s.cli("machines", "drain", s.agent.id)
		var flags []string
		if s.engine != nil {
			flags = []string{"--runtime", "container", "--engine", s.engine.host}
		}
		a := s.newAgent(flags...)
		a.command = []string{released}
		a.restart()
		if s.engine != nil {
			s.engine.expectNoneLeft(a)
		}
		s.release(files{"map": "dust"}, "", s.stock("-saves-on", "15"))
		old := s.open("old")
		s.wantAnswer(old, "<nil>", "write map changed")

		a.command = []string{binary("usher")}
		a.restart()
		a.awaitReports()
		s.wantUntouched(old)
		s.wantAnswer(old, "changed", "read map")
		s.wantAnswer(s.open("new"), "dust", "read map")
		wantRefusal(t, s.admin.Console(s.ctx, fleet, "old", "status"), api.ErrRoomClosed, "an earlier agent")
		if log := s.suspend(old); strings.Count(log, "saved\n") != 1 {
			t.Errorf("it said:\n%s", log)
		}
	})
}
