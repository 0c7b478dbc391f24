package proctree

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"
	"testing"

	"github.com/usher-rooms/usher/internal/testing/testenv"
)

func TestGrandchildrenAreFoundWithAndWithoutTheKernelsLists(t *testing.T) {
	const name = "a) Z 1 (b"
	odd := filepath.Join(t.TempDir(), name)
	os.Symlink("/bin/sh", odd)
	cmd := exec.Command("sh", "-c", `"$0" -c 'sleep 600; :'; :`, odd)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	defer cmd.Wait()
	defer syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL)
	for _, find := range []func(int) ([]Process, error){Descendants, descendByScan} {
		testenv.Eventually(t, "the child and the grandchild", func() bool {
			found, _ := find(cmd.Process.Pid)
			return slices.EqualFunc(found, []string{name, "sleep"}, func(p Process, name string) bool { return p.Name == name && !p.Ended })
		})
	}
}

func TestASignalMissesAnotherProcessWithTheSamePID(t *testing.T) {
	cmd := exec.Command("sleep", "600")
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	p, _ := Find(cmd.Process.Pid)
	ID{p.PID, p.Start - 1}.Signal(syscall.SIGKILL)
	p.Signal(syscall.SIGTERM)
	cmd.Wait()
	if got := cmd.ProcessState.Sys().(syscall.WaitStatus).Signal(); got != syscall.SIGTERM {
		t.Fatalf("it ended by %v", got)
	}
}
