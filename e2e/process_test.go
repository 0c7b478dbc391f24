//go:build unix

package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"

	// The test cache sees only what a test imports, and not what it builds.
	_ "github.com/usher-rooms/usher/internal/cli"
	"github.com/usher-rooms/usher/internal/testing/must"
	"github.com/usher-rooms/usher/internal/testing/testenv"
	_ "github.com/usher-rooms/usher/registry/gameserver"
)

var (
	programs = []string{"../cmd/usher", "../cmd/examplegame", "../cmd/examplematchmaker"}
	binaries string
)

func TestMain(m *testing.M) {
	var err error
	if binaries, err = os.MkdirTemp("", "usher-e2e"); err != nil {
		panic(err)
	}
	defer os.RemoveAll(binaries)
	if out, err := exec.Command("go", append([]string{"build", "-o", binaries}, programs...)...).CombinedOutput(); err != nil {
		panic(fmt.Sprintf("go build: %v\n%s", err, out))
	}
	m.Run()
}

// process is a program that ends with its test, and whose output a failure shows.
type process struct {
	*exec.Cmd
	t      *testing.T
	log    string
	exited chan struct{}
}

// start runs a program with these variables and no others.
func start(t *testing.T, env []string, program string, args ...string) *process {
	t.Helper()
	os.ReadDir("../cmd/" + program) // so that a change there voids a cached result
	p := &process{exec.Command(filepath.Join(binaries, program), args...), t, filepath.Join(t.TempDir(), "log"), make(chan struct{})}
	log, err := os.Create(p.log)
	must.Do(t, err)
	defer log.Close()
	p.Env, p.Stdout, p.Stderr = append([]string{}, env...), log, log
	must.Do(t, p.Start())
	go func() {
		p.Wait()
		close(p.exited)
	}()
	t.Cleanup(func() {
		if p.kill(); t.Failed() {
			t.Logf("%s:\n%s", program, p.output())
		}
	})
	return p
}

func (p *process) output() string {
	text, _ := os.ReadFile(p.log)
	return string(text)
}

func (p *process) kill() {
	p.Process.Kill()
	<-p.exited
}

func (p *process) hasExited() bool {
	select {
	case <-p.exited:
		return true
	default:
		return false
	}
}

// await returns the pattern's group, once the output has it.
func (p *process) await(pattern string) string {
	p.t.Helper()
	var found []string
	testenv.Eventually(p.t, "the output "+pattern, func() bool {
		exited := p.hasExited()
		if found = regexp.MustCompile(pattern).FindStringSubmatch(p.output()); found == nil && exited {
			p.t.Fatalf("%s ended without printing %s", p.Path, pattern)
		}
		return found != nil
	})
	return found[1]
}

func (p *process) awaitCleanExit() {
	p.t.Helper()
	testenv.Eventually(p.t, "the exit", p.hasExited)
	if !p.ProcessState.Success() {
		p.t.Fatalf("%s: %v", p.Path, p.ProcessState)
	}
}
