package plain

import (
	"errors"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/pprof"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/usher-rooms/usher/internal/agent/proctree"
	"github.com/usher-rooms/usher/internal/agent/runner"
	"github.com/usher-rooms/usher/internal/agent/shim"
	"github.com/usher-rooms/usher/internal/agent/statefile"
	"github.com/usher-rooms/usher/internal/testing/must"
	"github.com/usher-rooms/usher/internal/testing/testenv"
)

func TestAnExitLeavesItsCodeAndRemoveLeavesOnlyTheLog(t *testing.T) {
	g := script(t, `echo out; echo err >&2; touch save; exit 3`).start()
	g.exits(3, "")
	if err := g.Remove(t.Context()); err != nil {
		t.Fatal(err)
	}
	if files := must.Get(os.ReadDir(g.spec.Dir)); len(files) != 1 || g.log() != "out\nerr\n" {
		t.Fatalf("left %v, and the log %q", files, g.log())
	}
	script(t, `kill -SEGV $$`).start().exits(139, "segmentation fault")
}

func TestAFloodOfOutputKeepsItsEnd(t *testing.T) {
	g := script(t, `head -c 30000000 /dev/zero; echo last`).start()
	g.exits(0, "")
	if log := g.log(); len(log) > 10<<20 || len(log) < 9<<20 || !strings.HasSuffix(log, "\x00last\n") {
		t.Fatalf("the log has %d bytes", len(log))
	}
}

func TestAStopReachesAnOrphanInAnotherSession(t *testing.T) {
	g := script(t, `(setsid "$@" & echo server=$!); exec sleep 600`).start()
	server := g.said("server")
	g.sees(runner.PortStatus{Bound: true})
	g.Stop(time.Hour)
	if g.exits(143, ""); runs(server) {
		t.Fatal("the server runs on")
	}
}

func TestAnAdoptedServerIsStoppedOnlyWhenItsChildIsGoneToo(t *testing.T) {
	g := script(t, `sh -c 'trap "" TERM; echo child=$$; exec sleep 600' & echo main=$$; exec "$@"`).start()
	main, child := g.said("main"), g.said("child")
	g.sees(runner.PortStatus{Bound: true})
	g.letGo()

	g.Process = must.Get(g.adopt())
	conn := must.Get(net.Dial("tcp", g.address()))
	defer conn.Close()
	g.sees(runner.PortStatus{Bound: true, Connections: 1})
	g.Stop(time.Hour)
	testenv.Eventually(t, "the main program's end", func() bool { return !runs(main) })
	if _, err := os.Stat(filepath.Join(g.spec.Dir, shim.ExitFile)); err == nil || !runs(child) {
		t.Fatal("it ended before the child's grace was over")
	}
	g.Stop(0)
	if g.exits(143, "killed"); runs(child) {
		t.Fatal("the child runs on")
	}
}

func TestAStopGoesOnWithoutTheAgent(t *testing.T) {
	g := script(t, `trap "" TERM; echo main=$$; while :; do sleep 600 & sleep 0.01; done`).start()
	g.said("main")
	g.letGo()
	g.Stop(200 * time.Millisecond)
	g.Stop(time.Hour)
	testenv.Eventually(t, "the shim's end", func() bool { return !runs(g.shim()) })
	g.Process = must.Get(g.adopt())
	g.exits(137, "grace")
}

func TestAnExitWhileNobodyWatchesIsLearntLater(t *testing.T) {
	g := script(t, `until [ -e go ]; do sleep 0.02; done; echo bye; exit 5`).start()
	g.letGo()
	g.tell("go")
	testenv.Eventually(t, "the shim's end", func() bool { return !runs(g.shim()) })
	g.Process = must.Get(g.adopt())
	if g.exits(5, ""); g.log() != "bye\n" {
		t.Fatalf("the log is %q", g.log())
	}
}

func TestALauncherThatLeavesItsServerBehindIsNamedAsTheCause(t *testing.T) {
	g := script(t, `"$@" & echo server=$!; until [ -e go ]; do sleep 0.02; done`).start()
	server := g.said("server")
	g.tell("go")
	if g.exits(0, "a launcher must exec the server"); runs(server) {
		t.Fatal("the server runs on")
	}
}

func TestASignalToTheShimStopsTheServer(t *testing.T) {
	g := newGame(t, "sleep", "600").start()
	g.shim().Signal(syscall.SIGTERM)
	g.exits(143, shim.Name)
}

func TestAKilledShimLeavesNothingRunning(t *testing.T) {
	for _, watched := range []bool{true, false} {
		g := script(t, `setsid sh -c 'echo away=$$; exec sleep 600' & "$@" & echo server=$!
			(env -i sh -c 'echo bare=$$; exec sleep 600' &); echo main=$$; wait`).start()
		all := []proctree.ID{g.said("main"), g.said("server"), g.said("away"), g.said("bare")}
		g.sees(runner.PortStatus{Bound: true})
		neighbour := newGame(t, "sleep", "600").start()
		var err error
		if g.shim().Signal(syscall.SIGKILL); watched {
			_, err = g.wait()
		} else {
			testenv.Eventually(t, "the main program to die with its shim", func() bool { return !runs(all[0]) })
			testenv.Eventually(t, "the shim to be reaped", func() bool { _, err := proctree.Find(g.shim().PID); return err != nil })
			_, err = g.adopt()
		}
		if !errors.Is(err, runner.ErrGone) {
			t.Fatal(err)
		}
		for i, id := range all {
			if runs(id) {
				t.Errorf("process %d runs on", i)
				id.Signal(syscall.SIGKILL)
			}
		}
		neighbour.Stop(time.Hour)
		neighbour.exits(143, "")
	}
}

func TestARecordThatPointsAtAStrangerIsGoneAndSendsNoSignal(t *testing.T) {
	cmd := exec.Command("sleep", "600")
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	must.Get(0, cmd.Start())
	stranger, boot := must.Get(proctree.Find(cmd.Process.Pid)).ID, must.Get(New(Options{})).boot
	another := newGame(t, "sleep", "600").start()
	for _, saved := range []record{
		{1, boot, proctree.ID{PID: stranger.PID, Start: stranger.Start - 1}}, {1, boot, stranger}, {1, boot, proctree.ID{PID: -1}},
		{1, "an earlier boot", another.shim()}, {1, boot, proctree.ID{PID: another.shim().PID, Start: 1}},
	} {
		g := newGame(t)
		os.Mkdir(g.spec.Dir, 0o700)
		statefile.Write(g.spec.Dir, recordFile, saved)
		if _, err := g.adopt(); !errors.Is(err, runner.ErrGone) {
			t.Errorf("%+v: %v", saved, err)
		}
	}
	cmd.Process.Signal(syscall.SIGUSR1)
	if cmd.Wait(); cmd.ProcessState.Sys().(syscall.WaitStatus).Signal() != syscall.SIGUSR1 {
		t.Errorf("the stranger ended by %v", cmd.ProcessState)
	}
	another.Stop(time.Hour)
	another.exits(143, "")
}

func TestNoRecordIsGoneAndANewerOneIsRefused(t *testing.T) {
	g := newGame(t)
	if _, err := g.adopt(); !errors.Is(err, runner.ErrGone) {
		t.Error(err)
	}
	os.Mkdir(g.spec.Dir, 0o700)
	statefile.Write(g.spec.Dir, recordFile, record{Version: statefile.Version + 1})
	if _, err := g.adopt(); err == nil || errors.Is(err, runner.ErrGone) || !strings.Contains(err.Error(), "upgrade usher") {
		t.Error(err)
	}
}

func TestWaitingTakesNoThreadForEachProcess(t *testing.T) {
	const count = 60
	threads := pprof.Lookup("threadcreate")
	before := threads.Count()
	for range count {
		go newGame(t, "sleep", "600").start().Wait(t.Context())
	}
	if grown := threads.Count() - before; grown >= count*3/4 {
		t.Fatalf("%d more threads", grown)
	}
}
