//go:build linux

package hosting

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/usher-rooms/usher/internal/testing/must"
	"github.com/usher-rooms/usher/internal/testing/testenv"
	"github.com/usher-rooms/usher/registry/api"
)

func TestPlaceholdersAreFilledAsData(t *testing.T) {
	const awkward = `a b"; $(x) {room}`
	onEverySite(t, func(t *testing.T, s *site) {
		s.release(files{"cfg/server.cfg": "\ufeffport {port}\r\nmap {config.map}\r\nrules {a: {b}}\r\n"}, "--template cfg/server.cfg --var MOTD={room}:{config.motd:-hi}",
			s.stock("{config.map}", "{config.size:-8}", "{other}", "${room}", "{dir}"))
		room := s.openWith("table", fmt.Sprintf(`{"map": %q}`, awkward))
		s.wantAnswer(room, fmt.Sprintf("%q", []string{awkward, "8", "{other}", "${room}", s.answer(room, "env HOME")}), "args")
		s.wantAnswer(room, "table:hi", "env MOTD")
		s.wantAnswer(room, "port "+s.answer(room, "env PORT")+"\r\nmap "+awkward+"\r\nrules {a: {b}}\r\n", "read cfg/server.cfg")

		for config, cause := range map[string]string{`{}`: "has no map", `{"map": "a\nrcon_password x"}`: "line break"} {
			_, err := s.admin.CreateRoom(s.ctx, fleet, api.RoomRequest{Region: region, Config: json.RawMessage(config)})
			wantRefusal(t, err, api.ErrInvalidRequest, cause)
		}
	})
}

func TestConsoleTakesAnAdminsLinesKicksAndTheStop(t *testing.T) {
	onEverySite(t, func(t *testing.T, s *site) {
		s.release(nil, "--stop-input exit --kick-input kick_{player} --stop-grace 10m", s.stock())
		room := s.open("table")
		s.agent.restart()
		typed := s.Start([]string{"USHER_URL=" + s.url, "USHER_KEY=" + adminKey}, "/bin/sh", "-c",
			`{ printf 'say $HOME; é\r\n'; until [ -e "$1" ]; do /bin/sleep 0.1; done; } | "$0" console guess/table`, binary("usher"), s.dir+"/seen")
		typed.Await(`heard "say \$HOME; é"`)
		must.Do(t, os.WriteFile(s.dir+"/seen", nil, 0o600))
		if output, code := typed.Wait(); code != 0 {
			t.Errorf("the console exited with %d after:\n%s", code, output)
		}
		if _, audit, _ := s.call("GET", "/v1/envs/dev/audit", ""); !strings.Contains(audit, `"room.console"`) || !strings.Contains(audit, "say $HOME") {
			t.Errorf("the audit log is %s", audit)
		}
		wantRefusal(t, s.admin.Console(s.ctx, fleet, "table", "one\nexit"), api.ErrInvalidRequest, "line")

		for _, player := range []string{"x;exit", "all", "mallory"} {
			must.Do(t, s.admin.RemovePlayer(s.ctx, fleet, "table", player))
		}
		s.awaitLog(room.Instance, `heard "kick mallory"`)
		if log := s.suspend(room); strings.Count(log, "heard") != 3 || !strings.Contains(log, "saved\n") {
			t.Errorf("it said:\n%s", log)
		}
	})
}

func TestStopSignalIsTheDeployments(t *testing.T) {
	onEverySite(t, func(t *testing.T, s *site) {
		s.release(nil, "--stop-signal int", s.stock("-saves-on", "2"))
		if log := s.suspend(s.open("table")); !strings.Contains(log, "saved\n") {
			t.Errorf("it said:\n%s", log)
		}
	})
}

func TestRoomIsActiveOnlyOnceItsLogSaysSo(t *testing.T) {
	onEverySite(t, func(t *testing.T, s *site) {
		s.release(nil, `--ready-log ^heard_"loaded"$`, s.stock())
		s.create("table")
		testenv.Eventually(t, "a console", func() bool { return s.admin.Console(s.ctx, fleet, "table", "loading") == nil })
		s.agent.awaitReports()
		if room := s.room("table"); room.Status != api.StatusStarting {
			t.Fatalf("the room is %s", show(room))
		}
		must.Do(t, s.admin.Console(s.ctx, fleet, "table", "loaded"))
		s.connect("table")
	})
}

func TestQueryCountsPlayersAndTellsAHangAndIdleness(t *testing.T) {
	onEverySite(t, func(t *testing.T, s *site) {
		command := s.stock("-tcp", "none", "-udp", "{port}")
		s.release(nil, "--transport udp --query a2s --stop-grace 1s", command)
		room := s.open("table")
		s.ticket("table", "ann")
		must.Do(t, s.admin.Console(s.ctx, fleet, "table", "players 3"))
		s.awaitRoom("table", "three players, ann among them", func(r api.Room) bool { return r.Players == 3 })
		s.set(api.FleetUpdate{AdmitMS: ms(500), HoldMS: ms(500)})
		s.ticket("table", "no-show")
		s.awaitRoom("table", "the seat to lapse", func(r api.Room) bool { return r.Free == 13 })

		s.release(nil, "--transport udp --query a2s --idle-timeout 2s", command)
		visited := s.open("visited")
		stranger := s.dial(visited)
		testenv.Eventually(t, "an idle stop", func() bool {
			fmt.Fprint(stranger.conn, "\xff\xff\xff\xffTSource Engine Query\x00")
			return s.room("visited").Status == api.StatusSuspended
		})

		must.Do(t, s.admin.Console(s.ctx, fleet, "table", "hang"))
		s.set(api.FleetUpdate{StaleAfterMS: ms(2000), RemoveAfterMS: ms(3000)})
		s.awaitStop(room.Instance, api.StopHung)
	})
}
