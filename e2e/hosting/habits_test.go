//go:build linux

package hosting

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/usher-rooms/usher/internal/agent/proctree"
	"github.com/usher-rooms/usher/internal/testing/must"
	"github.com/usher-rooms/usher/internal/testing/testenv"
	"github.com/usher-rooms/usher/registry/api"
)

func TestServerSavesBehindAnyUsualStartScript(t *testing.T) {
	const scripts = `case $USHER_ROOM in
		console) : | { exec 3<>/proc/self/fd/0; echo >&3; "$@" <&3 & trap "echo exit >&3" TERM; wait; wait; } ;;
		forwards) "$@" -saves-on 15 & trap 'kill $!' TERM; wait; wait ;;
		foreground) "$@" -saves-on 15; echo over ;;
		traps) trap 'echo bye' TERM; "$@" -saves-on 15 ;;
		background) "$@" -saves-on 15 & wait ;;
		nested) /bin/sh -c '"$@"; :' sh "$@" -saves-on 15; : ;;
		esac`
	onEverySite(t, func(t *testing.T, s *site) {
		s.release(nil, "--stop-grace 10m", script(scripts, s.stock()...))
		for _, name := range []string{"console", "forwards", "foreground", "traps", "background", "nested"} {
			if log := s.suspend(s.open(name)); !strings.Contains(log, "saved\n") {
				t.Errorf("behind the script %q it said:\n%s", name, log)
			}
		}
	})
}

func TestServerWhoseScriptPassesNothingOnStillHearsInTime(t *testing.T) {
	onEverySite(t, func(t *testing.T, s *site) {
		s.release(nil, "--stop-grace 12s", script(`trap 'echo stopping' TERM; "$@" & wait; wait`, s.stock("-saves-on", "15")...))
		if log := s.suspend(s.open("table")); !strings.Contains(log, "saved\n") {
			t.Errorf("it said:\n%s", log)
		}
	})
}

func TestImageIsStoppedWithItsOwnSignal(t *testing.T) {
	s := newSite(t, api.RuntimeContainer)
	s.release(files{"Dockerfile": "FROM scratch\nCOPY stock /\nSTOPSIGNAL SIGINT\n"}, "", s.stock("-saves-on", "2"))
	if log := s.suspend(s.open("table")); !strings.Contains(log, "saved\n") {
		t.Errorf("it said:\n%s", log)
	}
}

func TestInputStaysOpen(t *testing.T) {
	onEverySite(t, func(_ *testing.T, s *site) {
		s.release(nil, "", s.stock("-needs-input"))
		room := s.open("table")
		s.agent.restart()
		s.agent.awaitReports()
		s.wantUntouched(room)
	})
}

func TestEachProcessHasItsOwnFolderHomeAndTemporaryFiles(t *testing.T) {
	onEverySite(t, func(t *testing.T, s *site) {
		s.release(files{"world/map.sqlite": "new"}, "", s.stock())
		first, second := s.open("first"), s.open("second")
		if s.answer(first, "env HOME") == "" || s.answer(first, "env TMPDIR") == "" {
			t.Fatal("it lacks HOME or TMPDIR")
		}
		for _, path := range []string{"world/map.sqlite", "$HOME/.game/settings", "$TMPDIR/lock"} {
			s.wantAnswer(first, "<nil>", "write", path, "first")
			s.wantAnswer(second, "<nil>", "write", path, "second")
			s.wantAnswer(first, "first", "read", path)
		}
		s.wantAnswer(s.open("later"), "new", "read world/map.sqlite")
	})
}

func TestMatchesOfOneBuildDoNotShareAFile(t *testing.T) {
	s := newSite(t, api.RuntimeProcess)
	s.release(files{"world/map.sqlite": "new"}, "", s.stock())
	first := s.open("first")
	s.wantAnswer(first, "<nil>", "write world/map.sqlite first")
	s.wantAnswer(s.open("second"), "new", "read world/map.sqlite")
}

func TestLineOfACProgramIsLoggedAsItIsPrinted(t *testing.T) {
	if _, err := exec.LookPath("gcc"); err != nil {
		testenv.Missing(t, "gcc", err)
	}
	program := filepath.Join(t.TempDir(), "quiet")
	compile := exec.Command("gcc", "-o", program, "-xc", "-")
	compile.Stdin = strings.NewReader("#include <stdio.h>\n#include <unistd.h>\nint main(void) { puts(\"starting\"); pause(); }\n")
	if said, err := compile.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, said)
	}
	onEverySite(t, func(_ *testing.T, s *site) {
		s.release(files{"quiet": string(must.Get(os.ReadFile(program)))}, "", []string{"./quiet"})
		s.awaitLog(s.create("table").Instance, "starting\n")
	})
}

func TestPortsKeepTheirNumberAndTheirDistance(t *testing.T) {
	onEverySite(t, func(t *testing.T, s *site) {
		s.release(nil, "--port 7777 --extra-port far=27015 --extra-port next=7778/udp --extra-port same=7777/udp", s.stock())
		// The free ports are then out of order.
		s.suspend(s.open("earlier"))
		for _, name := range []string{"first", "second"} {
			ports := map[string]int{}
			p := s.process(s.open(name).Instance)
			for _, port := range p.ExtraPorts {
				ports[port.Name] = port.Port - p.Port
			}
			if ports["same"] != 0 || ports["next"] != 1 || ports["far"] == 0 || ports["far"] == 1 {
				t.Errorf("the ports lie at %v from the main one", ports)
			}
		}
	})
}

func TestPacketsToAnotherSocketKeepNoServerAwake(t *testing.T) {
	onEverySite(t, func(_ *testing.T, s *site) {
		s.release(nil, "--transport udp --idle-timeout 1s", s.stock("-tcp", "none", "-udp", "{port}", "-chatter"))
		s.set(api.FleetUpdate{HoldMS: ms(100)})
		s.awaitStop(s.create("table").Instance, api.StopIdle)
	})
}

func TestWrongBindIsNamed(t *testing.T) {
	wantCause := func(s *site, cause string) {
		s.t.Helper()
		if p := s.awaitStop(s.create("table").Instance, api.StopStartTimeout); !strings.Contains(p.Error, cause) {
			s.t.Errorf("the process is %s", show(p))
		}
	}
	t.Run("loopback", func(t *testing.T) {
		s := &site{studio: newStudio(t)}
		s.startAgent("--public-host", "games.example")
		s.release(nil, "--start-timeout 5s", s.stock())
		wantCause(s, "on loopback")
	})
	t.Run("an agent that may not look", func(t *testing.T) {
		if os.Geteuid() != 0 {
			t.Skip("only root has the capability to lose")
		}
		s := &site{studio: newStudio(t)}
		a := s.newAgent()
		a.command = append([]string{"setpriv", "--bounding-set", "-sys_ptrace"}, a.command...)
		other := *a
		other.flags = append(slices.Clone(a.flags), "--run-as", "nobody")
		if output, code := other.startCopy().Wait(); code != 1 || !strings.Contains(output, "CAP_SYS_PTRACE") {
			t.Errorf("with --run-as it exited with %d after:\n%s", code, output)
		}
		a.restart()
		// Linux hides the sockets of a program that cannot be read, also from its own user.
		s.release(nil, "--start-timeout 10s", []string{"/bin/sh", "-c", "cp stock hidden && chmod 111 hidden && exec ./hidden"})
		wantCause(s, "CAP_SYS_PTRACE")
	})
	t.Run("transport", func(t *testing.T) {
		onEverySite(t, func(_ *testing.T, s *site) {
			s.release(nil, "--start-timeout 5s", s.stock("-tcp", "none", "-udp", "{port}"))
			wantCause(s, "use --transport udp")
		})
	})
}

func TestServerReadsNeitherItsAgentsKeyNorAnotherServersVariables(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("only root can start an agent as each user")
	}
	t.Parallel()
	for name, start := range map[string]func(*studio) *agent{
		"root":          func(s *studio) *agent { return s.newAgent("--key", agentKey) },
		"root for both": func(s *studio) *agent { return s.newAgent("--key="+agentKey, "--run-as", "root") },
		"another user": func(s *studio) *agent {
			a := s.newAgent()
			must.Do(s.t, os.Chown(a.dir, 4711, 4711))
			a.command = []string{"setpriv", "--reuid", "4711", "--regid", "4711", "--clear-groups", "--pdeathsig", "keep", binary("usher")}
			return a
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := &site{studio: newStudio(t)}
			a := start(s.studio)
			a.restart()
			s.release(nil, "--var TOKEN=of-the-other-version", s.stock())
			other := s.open("other")
			s.release(nil, "--var TOKEN=own", s.stock())
			own := s.open("own")
			s.wantAnswer(own, "<nil>", "write stock.cfg changed")
			secrets := regexp.MustCompile(agentKey + `|of-the-other-version|"token"`)
			for _, path := range []string{
				proctree.Path(a.Cmd.Process.Pid, "environ"), proctree.Path(a.Cmd.Process.Pid, "cmdline"), proctree.Path(a.pid(other.Instance), "environ"),
				a.dir + "/machine.json", a.dir + "/records/" + other.Instance + ".json",
			} {
				if answer := s.answer(own, "read", path); secrets.MatchString(answer) {
					t.Errorf("it read %s: %q", path, answer)
				}
			}
		})
	}
}
