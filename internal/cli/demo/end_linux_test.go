package demo_test

import (
	"net"
	"os"
	"os/exec"
	"os/signal"
	"strings"
	"syscall"
	"testing"
	"time"
)

func TestSignalLeavesNothing(t *testing.T) {
	t.Parallel()
	// Under nohup, the demo would inherit that a hangup is ignored. A handler is not inherited.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGHUP)
	defer signal.Reset(syscall.SIGHUP)
	for _, sent := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP} {
		t.Run(sent.String(), func(t *testing.T) {
			r := prepare(t).start().signIn().awaitHosting()
			if len(r.processes()) < 5 || len(r.files()) != 1 {
				t.Fatalf("it runs as %v in %v", r.processes(), r.files())
			}
			r.stop(sent)
		})
	}
}

func TestInterruptDuringTheStartLeavesNothing(t *testing.T) {
	t.Parallel()
	for moment, reached := range map[string]func(*run) bool{
		"the folder is made": func(r *run) bool { return len(r.files()) > 0 },
		"a game is starting": func(r *run) bool { return len(r.processes()) > 1 },
	} {
		t.Run(moment, func(t *testing.T) {
			r := prepare(t).start()
			for deadline := time.Now().Add(time.Minute); !reached(r); time.Sleep(time.Millisecond) {
				if time.Now().After(deadline) {
					t.Fatal("the moment never came")
				}
			}
			r.stop(syscall.SIGINT)
		})
	}
}

func TestGamesEndAndClearUpWhenTheDemoIsKilled(t *testing.T) {
	t.Parallel()
	r := prepare(t).start().signIn().awaitHosting()
	r.cmd.Process.Kill()
	r.await("nothing to be left", func() bool { return len(r.processes())+len(r.files()) == 0 })
}

func TestEndsWithTheGoRunThatStartedIt(t *testing.T) {
	t.Parallel()
	r := prepare(t)
	r.cmd = exec.Command("go", "run", usherPackage, "demo", "--listen", "127.0.0.1:0")
	r.cmd.Env = append(os.Environ(), "TMPDIR="+r.temp, "GOTMPDIR="+t.TempDir())
	r.start().signIn().awaitHosting()
	r.cmd.Process.Signal(syscall.SIGTERM)
	r.await("nothing to be left", func() bool { return !r.listening() && len(r.files()) == 0 })
}

func TestTakenPortIsExplained(t *testing.T) {
	t.Parallel()
	taken, _ := net.Listen("tcp", "127.0.0.1:0")
	defer taken.Close()
	r := prepare(t)
	r.cmd.Args[3] = taken.Addr().String()
	if r.start().cmd.Wait(); r.cmd.ProcessState.ExitCode() != 1 || !strings.Contains(r.said("stderr"), "--listen") || len(r.files()) > 0 {
		t.Errorf("it ended with %v, and left %v", r.cmd.ProcessState, r.files())
	}
}

func TestGameRefusesAFolderThatIsNoDemos(t *testing.T) {
	t.Parallel()
	r := prepare(t)
	r.cmd.Args = []string{r.program, "demo-game", r.temp, "--bind", "127.0.0.1", "--port", "0"}
	r.start().cmd.Wait()
	if _, err := os.Stat(r.temp); err != nil || !strings.Contains(r.said("stderr"), "only 'usher demo'") {
		t.Errorf("it ended with %v, and the folder with %v", r.cmd.ProcessState, err)
	}
}
