package plain

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/usher-rooms/usher/internal/agent/proctree"
	"github.com/usher-rooms/usher/internal/agent/runner"
	"github.com/usher-rooms/usher/internal/testing/must"
)

func TestAProcessAndItsShimGetNothingOfTheAgents(t *testing.T) {
	t.Setenv("USHER_KEY", "the-agents-key")
	secret := filepath.Join(t.TempDir(), "secret")
	os.WriteFile(secret, nil, 0o600)
	fd := must.Get(syscall.Open(secret, syscall.O_RDONLY, 0))
	defer syscall.Close(fd)
	inherited, _, _ := syscall.Syscall(syscall.SYS_FCNTL, uintptr(fd), syscall.F_DUPFD, 50)
	defer syscall.Close(int(inherited))

	g := newGame(t, "cat", "/proc/self/environ")
	g.spec.Env = []string{"MOTD=$(id) `id`\n"}
	g.start().exits(0, "")
	if want := fmt.Sprintf("HOME=%s/work\x00TMPDIR=%[1]s/tmp\x00TERM=dumb\x00%s\x00PATH=%s\x00USHER_ROOMS_FILE=%s/rooms.json\x00",
		g.spec.Dir, g.spec.Env[0], os.Getenv("PATH"), g.spec.RoomsDir); g.log() != want {
		t.Errorf("its variables are %q", g.log())
	}

	g = script(t, `ls -1 /proc/$$/fd; echo main=$$; exec sleep 600`)
	g.spec.Env = []string{"TOKEN=the-games-key"}
	if g.start().said("main"); !strings.HasPrefix(g.log(), "0\n1\n2\nmain") {
		t.Errorf("its descriptors are %q", g.log())
	}
	shim := g.shim().PID
	has := string(must.Get(os.ReadFile(proctree.Path(shim, "environ")))) + string(must.Get(os.ReadFile(proctree.Path(shim, "cmdline"))))
	for _, name := range must.Get(proctree.Names(proctree.Path(shim, "fd"))) {
		target, _ := os.Readlink(proctree.Path(shim, "fd/"+name))
		has += target
	}
	if strings.Contains(has, "s-key") || strings.Contains(has, secret) {
		t.Errorf("the shim has %q", has)
	}
}

func TestAProgramIsFoundInTheBuildAndThenOnPath(t *testing.T) {
	build, bin := t.TempDir(), t.TempDir()
	for _, file := range []string{build + "/both", bin + "/both", bin + "/outside"} {
		os.WriteFile(file, []byte("#!/bin/sh\necho $0; pwd\n"), 0o755)
	}
	for name, want := range map[string]string{"both": "WORK/both", "./both": "WORK/both", "outside": bin + "/outside"} {
		g := newGame(t, name)
		g.spec.BuildDir, g.spec.Env = build, []string{"PATH=" + bin}
		if g.start().exits(0, ""); strings.ReplaceAll(g.log(), workDir(g.spec), "WORK") != want+"\nWORK\n" {
			t.Errorf("%s printed %q", name, g.log())
		}
	}
}

func TestAFailedStartNamesItsCauseAndLeavesNothing(t *testing.T) {
	foreign := filepath.Join(t.TempDir(), "foreign")
	binary := must.Get(os.ReadFile("/bin/sh"))
	binary[18], binary[19] = 22, 0 // s390
	os.WriteFile(foreign, binary, 0o755)
	for cause, command := range map[string][]string{
		"needs a command": nil, "does not exist on PATH": {"no-such-server"}, "does not exist;": {"/no/such/server"},
		"give its full path": {"./server"}, "architecture": {foreign}, "NUL": {"sh", "\x00"},
		"shorten the command": {"sh", strings.Repeat("x", 4<<20)},
	} {
		g := newGame(t, command...)
		_, err := must.Get(New(Options{})).Start(t.Context(), g.spec)
		if err == nil || !strings.Contains(err.Error(), cause) || errors.Is(err, runner.ErrMachine) {
			t.Errorf("want %q, got %v", cause, err)
		}
		if files, _ := os.ReadDir(g.spec.Dir); len(files) > 1 {
			t.Errorf("%s: left %v", cause, files)
		}
	}
}

func TestRunAsGivesTheUserItsGroupsAFolderAndTheRooms(t *testing.T) {
	if _, err := New(Options{RunAs: "no-such-user"}); err == nil || !strings.Contains(err.Error(), "create that user") {
		t.Error(err)
	}
	if os.Geteuid() != 0 {
		t.Skip("only root can change the user")
	}
	g := script(t, `id; touch save && cat "$USHER_ROOMS_FILE" >/dev/stdout; cat ../shim.json 2>/dev/null; exit 0`)
	g.options.RunAs = "nobody"
	os.WriteFile(filepath.Join(g.spec.RoomsDir, runner.RoomsFile), []byte("rooms"), 0o640)
	os.Chmod(filepath.Dir(g.spec.Dir), 0o700)
	if g.start().exits(0, ""); g.log() != string(must.Get(exec.Command("id", "nobody").Output()))+"rooms" {
		t.Fatalf("it printed %q", g.log())
	}
}

func TestAMachineThatAllowsNoMountsCopiesTheBuild(t *testing.T) {
	build := t.TempDir()
	os.WriteFile(build+"/map", []byte("new\n"), 0o644)
	r := must.Get(New(Options{RunAs: strconv.Itoa(os.Geteuid())}))
	r.noMounts.Store(true)
	for range 2 {
		g := script(t, `cat map; echo played >map`)
		g.spec.BuildDir = build
		g.Process = must.Get(r.Start(t.Context(), g.spec))
		if g.exits(0, ""); g.log() != "new\n" {
			t.Errorf("it printed %q", g.log())
		}
	}
}

func TestAShimTakesOverBeforeTheRestOfTheBinaryIsInitialised(t *testing.T) {
	usher := filepath.Join(t.TempDir(), "usher")
	if out, err := exec.Command("go", "build", "-o", usher, "../../../cmd/usher").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	trace, _ := (&exec.Cmd{Path: usher, Args: []string{"usher-shim"}, Env: []string{"GODEBUG=inittrace=1"}}).CombinedOutput()
	if text := string(trace); !strings.Contains(text, "only usher agent") || !strings.Contains(text, "init os @") || strings.Contains(text, "usher/internal/store @") {
		t.Fatal(text)
	}
}
