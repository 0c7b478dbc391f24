package plain

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/usher-rooms/usher/internal/agent/logfile"
	"github.com/usher-rooms/usher/internal/agent/proctree"
	"github.com/usher-rooms/usher/internal/agent/runner"
	"github.com/usher-rooms/usher/internal/testing/must"
	"github.com/usher-rooms/usher/internal/testing/testenv"
	"github.com/usher-rooms/usher/internal/testing/testenv/puppet"
)

func TestMain(m *testing.M) {
	ShimMain()
	os.Exit(m.Run())
}

// game is one spec, and its process once started.
type game struct {
	*testing.T
	runner.Process
	spec    runner.Spec
	options Options
}

func newGame(t *testing.T, command ...string) *game {
	root, port := t.TempDir(), puppet.Port(t)
	// No other user can reach this program, which is the puppet.
	g := &game{T: t, options: Options{RunAs: strconv.Itoa(os.Geteuid())}, spec: runner.Spec{
		ID: "p1", Dir: filepath.Join(root, "p1"), RoomsDir: filepath.Join(root, "rooms"),
		Command: command, Ports: []runner.Port{{Public: port, Inside: port}},
	}}
	os.Mkdir(g.spec.RoomsDir, 0o700)
	return g
}

// script makes a game of a shell script, in which "$@" is a server for its port.
func script(t *testing.T, text string) *game {
	g := newGame(t, "sh", "-c", text, "script")
	g.spec.Command = append(g.spec.Command, puppet.Command("serve tcp "+g.address())...)
	return g
}

func (g *game) address() string { return fmt.Sprint("127.0.0.1:", g.spec.Ports[0].Inside) }

func (g *game) start() *game {
	g.Helper()
	p, err := must.Get(New(g.options)).Start(g.Context(), g.spec)
	if err != nil {
		g.Fatal(err)
	}
	g.Process = p
	g.Cleanup(func() {
		p.Stop(0)
		p.Wait(context.Background())
	})
	return g
}

// adopt is what an agent does after its restart.
func (g *game) adopt() (runner.Process, error) {
	return must.Get(New(g.options)).Adopt(g.Context(), g.spec)
}

// letGo is what an agent does as it stops.
func (g *game) letGo() {
	g.Helper()
	ctx, cancel := context.WithCancel(g.Context())
	cancel()
	if _, err := g.Wait(ctx); err != ctx.Err() { //nolint:errorlint // it is the very error
		g.Fatal(err)
	}
}

func (g *game) wait() (runner.Exit, error) {
	ctx, cancel := context.WithTimeout(g.Context(), time.Minute)
	defer cancel()
	return g.Wait(ctx)
}

func (g *game) exits(code int, cause string) {
	g.Helper()
	if exit, err := g.wait(); err != nil || exit.Code != code || !strings.Contains(exit.Cause, cause) || cause == "" && exit.Cause != "" {
		g.Fatalf("ended with %+v, %v; want %d, %q\n%.500s", exit, err, code, cause, g.log())
	}
}

func (g *game) log() string {
	data, _, _, _ := logfile.Read(g.spec.Dir, 0, 20<<20)
	return string(data)
}

func (g *game) sees(want runner.PortStatus) {
	g.Helper()
	testenv.Eventually(g, fmt.Sprintf("%+v", want), func() bool { got, err := g.Look(); return err == nil && got == want })
}

// said waits for the script to print NAME=PID.
func (g *game) said(name string) proctree.ID {
	g.Helper()
	var match []string
	testenv.Eventually(g, name, func() bool {
		match = regexp.MustCompile(name + `=(\d+)\n`).FindStringSubmatch(g.log())
		return match != nil
	})
	return must.Get(proctree.Find(must.Get(strconv.Atoi(match[1])))).ID
}

func (g *game) shim() proctree.ID { return g.Process.(*process).shim.ID }

func (g *game) tell(file string) {
	os.WriteFile(filepath.Join(g.spec.Dir, workFolder, file), nil, 0o600)
}

func runs(id proctree.ID) bool {
	p, err := proctree.Find(id.PID)
	return err == nil && p.ID == id && !p.Ended
}
