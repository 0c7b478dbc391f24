//go:build linux

package hosting

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/usher-rooms/usher/internal/testing/must"
	"github.com/usher-rooms/usher/registry/api"
)

// releaseGame deploys the example game as a build.
func (s *site) releaseGame(flags ...string) {
	s.t.Helper()
	s.deployGame(slices.Concat([]string{"--reset", "all"}, flags)...)
}

func TestMatchIsPlayedOverTCPAndUDPThroughAKillOfTheAgent(t *testing.T) {
	onEverySite(t, func(t *testing.T, s *site) {
		rooms, players := map[string]api.Room{}, map[string]*player{}
		for _, transport := range []string{"tcp", "udp"} {
			s.releaseGame("--transport", transport)
			s.create(transport)
			rooms[transport], players[transport] = s.enter(transport, "ann-"+transport)
		}
		s.agent.Kill()
		players["tcp"].ping()
		s.agent.restart()
		s.agent.awaitReports()
		for name, room := range rooms {
			s.wantUntouched(room)
			want := fmt.Sprintf(`{"winner":"ann-%s","guesses":%d}`, name, players[name].win())
			if e := s.awaitRemoval(name); string(e.Result) != want {
				t.Errorf("the event is %s, want the result %s", show(e), want)
			}
			s.awaitStop(room.Instance, api.StopEmpty)
		}
	})
}

func TestIdleRoomSleepsAndWakesWithItsWorld(t *testing.T) {
	onEverySite(t, func(t *testing.T, s *site) {
		s.release(nil, "--persist world --idle-timeout 1s", s.stock())
		room, _ := s.createTable()
		p := s.dial(room)
		must.Do(t, s.admin.FreeSeat(s.ctx, fleet, "table", "ann"))
		for range 2 {
			s.agent.awaitReports()
		}
		s.wantUntouched(room)
		p.say("write world/map played")
		p.await("<nil>")
		s.awaitStop(room.Instance, api.StopIdle)
		s.ticket("table", "bob")
		s.wantAnswer(s.connect("table"), "played", "read world/map")
	})
}

func TestNewVersionTakesOverTheWarmProcessAndEndsNoMatch(t *testing.T) {
	onEverySite(t, func(t *testing.T, s *site) {
		s.release(files{"version": "1"}, "--warm local=1", s.stock())
		old := s.open("old")
		s.cli(s.deployLine(files{"version": "2"}, "", s.stock())...)
		warm := s.awaitWarm(1, 2)
		room := s.open("new")
		if room.Instance != warm[0].ID {
			t.Errorf("the room is in %s, and not in the warm %s", room.Instance, warm[0].ID)
		}
		s.wantAnswer(room, "2", "read version")
		s.wantAnswer(old, "1", "read version")
		if _, audit, _ := s.call("GET", "/v1/envs/dev/audit", ""); !strings.Contains(audit, "version 2, in place of 1, after its trial") {
			t.Errorf("the audit log is %s", audit)
		}
	})
}

// awaitWarm returns the warm processes, once they are so many, all running and of one version.
func (s *studio) awaitWarm(count, version int) []api.Process {
	s.t.Helper()
	return await(s, fmt.Sprint(count, " warm processes"), func() ([]api.Process, error) {
		return slices.DeleteFunc(s.processes("live"), func(p api.Process) bool { return !p.Warm }), nil
	}, func(warm []api.Process) bool {
		return len(warm) == count && !slices.ContainsFunc(warm, func(p api.Process) bool { return p.Status != api.ProcessRunning || p.Version != version })
	})
}

func TestCrashHasItsExitCodeAndItsLastLines(t *testing.T) {
	onEverySite(t, func(t *testing.T, s *site) {
		s.release(nil, "", script(`"$@" & read line; echo "it broke on $line"; exit 7`, s.stock()...))
		room := s.open("table")
		must.Do(t, s.admin.Console(s.ctx, fleet, "table", "this"))
		if p := s.awaitStop(room.Instance, api.StopCrashed); p.ExitCode == nil || *p.ExitCode != 7 || !strings.Contains(p.LogTail, "it broke on this") {
			t.Errorf("the process is %s", show(p))
		}
		s.awaitLog(room.Instance, "it broke on this")
	})
}
