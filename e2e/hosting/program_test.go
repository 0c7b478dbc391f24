//go:build linux

package hosting

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"syscall"
	"testing"

	// The test cache sees only what a test imports, and not what it builds.
	_ "github.com/usher-rooms/usher/internal/cli"
	"github.com/usher-rooms/usher/internal/testenv"
	_ "github.com/usher-rooms/usher/registry/gameserver"
)

// binaries is the folder of usher and examplegame, which are static so that they run in an empty image.
var binaries string

func TestMain(m *testing.M) {
	// These tests mostly wait, so more of them fit than there are cores. The command line still wins.
	flag.Set("test.parallel", "6")
	var err error
	if binaries, err = os.MkdirTemp("", "usher-hosting"); err != nil {
		panic(err)
	}
	defer os.RemoveAll(binaries)
	build := exec.Command("go", "build", "-o", binaries, "../../cmd/usher", "../../cmd/examplegame")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	if out, err := build.CombinedOutput(); err != nil {
		panic(fmt.Sprintf("go build: %v\n%s", err, out))
	}
	m.Run()
}

func binary(name string) string {
	os.ReadDir("../../cmd/" + name) // so that a change there voids a cached result
	return filepath.Join(binaries, name)
}

// program is a process that the test started, and that ends with it.
type program struct {
	cmd    *exec.Cmd
	t      *testing.T
	log    string
	exited chan struct{}
}

// start runs a command with these variables and no others.
func (s *studio) start(env []string, path string, args ...string) *program {
	s.t.Helper()
	log, err := os.CreateTemp(s.dir, "log")
	must(s.t, err)
	defer log.Close()
	p := &program{exec.Command(path, args...), s.t, log.Name(), make(chan struct{})}
	p.cmd.Env, p.cmd.Stdout, p.cmd.Stderr = append([]string{}, env...), log, log
	p.cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	must(s.t, p.cmd.Start())
	go func() {
		p.cmd.Wait()
		close(p.exited)
	}()
	s.programs = append(s.programs, p)
	return p
}

func (p *program) output() string {
	text, _ := os.ReadFile(p.log)
	return string(text)
}

func (p *program) kill() {
	p.cmd.Process.Kill()
	<-p.exited
}

func (p *program) freeze() { p.cmd.Process.Signal(syscall.SIGSTOP) }

func (p *program) thaw() { p.cmd.Process.Signal(syscall.SIGCONT) }

func (p *program) hasExited() bool {
	select {
	case <-p.exited:
		return true
	default:
		return false
	}
}

// await returns the pattern's last group, once the output has it.
func (p *program) await(pattern string) string {
	p.t.Helper()
	var found []string
	testenv.Eventually(p.t, "the output "+pattern, func() bool {
		exited := p.hasExited()
		if found = regexp.MustCompile(pattern).FindStringSubmatch(p.output()); found == nil && exited {
			p.t.Fatalf("%s ended without printing %s", p.cmd.Path, pattern)
		}
		return found != nil
	})
	return found[len(found)-1]
}

// wait returns all of the output and the exit code.
func (p *program) wait() (output string, code int) {
	p.t.Helper()
	testenv.Eventually(p.t, "the exit of "+p.cmd.String(), p.hasExited)
	return p.output(), p.cmd.ProcessState.ExitCode()
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
