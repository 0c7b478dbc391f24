package harness

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"syscall"
	"testing"

	"github.com/usher-rooms/usher/internal/testing/testenv"
)

// Build makes programs in a new folder, and is for TestMain. They are static, so that they run in an empty image.
func Build(packages ...string) (dir string) {
	dir, err := os.MkdirTemp("", "usher-e2e")
	if err == nil {
		err = os.Chmod(dir, 0o755) // root's agent runs them as another user
	}
	if err != nil {
		panic(err)
	}
	build := exec.Command("go", append([]string{"build", "-o", dir}, packages...)...)
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	if out, err := build.CombinedOutput(); err != nil {
		os.RemoveAll(dir)
		panic(fmt.Sprintf("go build: %v\n%s", err, out))
	}
	return dir
}

// released is the commit of the last release.
const released = "ff8141c"

// BuildReleased makes usher as it was released, from the repository's history, and returns its path.
func BuildReleased(t *testing.T) string {
	t.Helper()
	dir := t.TempDir()
	unpack := exec.Command("sh", "-c", `cd "$(git rev-parse --show-toplevel)" && git archive -o "$1/source.tar" "$2" && tar -xf "$1/source.tar" -C "$1"`, "sh", dir, released)
	if out, err := unpack.CombinedOutput(); err != nil {
		testenv.Missing(t, "git with the commit "+released, fmt.Errorf("%w: %s", err, out))
	}
	build := exec.Command("go", "build", "-trimpath", "-buildvcs=false", "-o", "usher-released", "./cmd/usher")
	build.Dir, build.Env = dir, append(os.Environ(), "CGO_ENABLED=0")
	if out, err := build.CombinedOutput(); err != nil {
		t.Fatalf("go build: %v\n%s", err, out)
	}
	return filepath.Join(dir, "usher-released")
}

// Programs are the processes of one test.
type Programs struct {
	t       *testing.T
	dir     string
	Started []*Program
}

// NewPrograms sees to it that they end with the test, and shows their output if it has failed.
func NewPrograms(t *testing.T) *Programs {
	all := &Programs{t: t, dir: t.TempDir()}
	t.Cleanup(func() {
		for _, p := range slices.Backward(all.Started) {
			if p.Kill(); t.Failed() {
				output := p.Output()
				t.Logf("%s:\n%s", p.Cmd, output[max(0, len(output)-8000):])
			}
		}
	})
	return all
}

// Program is a process that a test started.
type Program struct {
	Cmd    *exec.Cmd
	t      *testing.T
	log    string
	exited chan struct{}
}

// Start runs a command with these variables and no others.
func (all *Programs) Start(env []string, path string, args ...string) *Program {
	all.t.Helper()
	log, err := os.CreateTemp(all.dir, "log")
	if err != nil {
		all.t.Fatal(err)
	}
	defer log.Close()
	p := &Program{exec.Command(path, args...), all.t, log.Name(), make(chan struct{})}
	p.Cmd.Env, p.Cmd.Stdout, p.Cmd.Stderr = append([]string{}, env...), log, log
	p.Cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	if err := p.Cmd.Start(); err != nil {
		all.t.Fatal(err)
	}
	go func() {
		_ = p.Cmd.Wait() // its state has the outcome
		close(p.exited)
	}()
	all.Started = append(all.Started, p)
	return p
}

// Output is what it has printed so far.
func (p *Program) Output() string {
	text, _ := os.ReadFile(p.log)
	return string(text)
}

// Kill returns once it has ended, which it may have already.
func (p *Program) Kill() {
	_ = p.Cmd.Process.Kill()
	<-p.exited
}

// Freeze stops it until [Program.Thaw].
func (p *Program) Freeze() { _ = p.Cmd.Process.Signal(syscall.SIGSTOP) }

// Thaw lets it go on.
func (p *Program) Thaw() { _ = p.Cmd.Process.Signal(syscall.SIGCONT) }

// Exited is closed when it has ended.
func (p *Program) Exited() <-chan struct{} { return p.exited }

// HasExited does not wait.
func (p *Program) HasExited() bool {
	select {
	case <-p.exited:
		return true
	default:
		return false
	}
}

// Await returns the pattern's last group, once the output has it.
func (p *Program) Await(pattern string) string {
	p.t.Helper()
	var found []string
	testenv.Eventually(p.t, "the output "+pattern, func() bool {
		exited := p.HasExited()
		if found = regexp.MustCompile(pattern).FindStringSubmatch(p.Output()); found == nil && exited {
			p.t.Fatalf("%s ended without printing %s", p.Cmd.Path, pattern)
		}
		return found != nil
	})
	return found[len(found)-1]
}

// Wait returns all of the output and the exit code.
func (p *Program) Wait() (output string, code int) {
	p.t.Helper()
	testenv.Eventually(p.t, "the exit of "+p.Cmd.String(), p.HasExited)
	return p.Output(), p.Cmd.ProcessState.ExitCode()
}
