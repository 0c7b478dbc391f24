package inpod

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"

	"github.com/usher-rooms/usher/internal/agent/pipe"
	"github.com/usher-rooms/usher/internal/agent/proctree"
	"github.com/usher-rooms/usher/internal/agent/runner"
	"github.com/usher-rooms/usher/internal/agent/shim"
	"github.com/usher-rooms/usher/internal/agent/statefile"
	"github.com/usher-rooms/usher/internal/agent/watch"
	"github.com/usher-rooms/usher/internal/support/wait"
)

// process is the game's container.
type process struct {
	spec    runner.Spec
	hasShim bool
	game    proctree.ID
	watcher *watch.Watcher
	// folder is the working folder, which stays open after the container has ended. noFolder is why it is not.
	folder   *os.Root
	noFolder error
}

func (r *Runtime) process(spec runner.Spec, game proctree.ID) *process {
	p := &process{spec: spec, hasShim: r.hasShim, game: game, watcher: watch.Namespace(game.PID, spec.Ports)}
	dir := buildDir
	if spec.Build == "" {
		dir = proctree.Path(game.PID, "cwd")
	}
	p.folder, p.noFolder = os.OpenRoot(dir)
	return p
}

func (p *process) path(name string) string { return filepath.Join(p.spec.Dir, name) }

func (p *process) runs() bool {
	found, err := proctree.Find(p.game.PID)
	return err == nil && found.ID == p.game && !found.Ended || err != nil && !proctree.Gone(err)
}

func (p *process) Look() (runner.PortStatus, error) { return p.watcher.Look() }
func (p *process) Root() runner.Root                { return runner.Root{PID: p.game.PID, Shim: p.hasShim} }
func (p *process) Origin() runner.Origin            { return runner.Origin{} }
func (p *process) Remove(context.Context) error     { return nil }

func (p *process) Input(_ context.Context, line string) error {
	path := p.path(shim.InputPipe)
	if !p.hasShim {
		path = proctree.Path(p.game.PID, "fd/0")
	}
	err := pipe.Write(path, line+"\n")
	if errors.Is(err, unix.EAGAIN) {
		return errors.New("the server does not read its input")
	}
	return err
}

func (p *process) Stop(grace time.Duration) {
	if p.hasShim {
		_ = pipe.Write(p.path(shim.StopPipe), fmt.Sprintln(max(grace, 0).Milliseconds())) // with no reader it has ended
		return
	}
	told := p.spec.StopInput != "" && p.Input(context.Background(), p.spec.StopInput) == nil
	go func() {
		stopper := proctree.NewStopper(p.game.PID, p.spec.StopSignal, grace)
		for killAt := time.Now().Add(grace); p.runs(); time.Sleep(proctree.StepEvery) {
			if time.Now().After(killAt) {
				_ = p.game.Signal(unix.SIGKILL) // the next turn tries again
			} else if !told {
				_ = stopper.Step() // what is missed is found by SIGKILL
			}
		}
	}()
}

// Wait leaves it to Kubernetes to say how a container with no shim ended.
func (p *process) Wait(ctx context.Context) (runner.Exit, error) {
	for {
		var exit shim.Exit
		ran := p.runs()
		switch found, _ := statefile.Read(p.spec.Dir, shim.ExitFile, &exit); {
		case exit.Cause == shim.CauseSignalled:
			return runner.Exit{}, fmt.Errorf("its pod was deleted or evicted, so %w", runner.ErrGone)
		case found:
			return runner.Exit{Code: exit.Code, Cause: exit.Cause}, nil
		case !ran:
			return runner.Exit{}, runner.ErrGone
		case !wait.For(ctx, 100*time.Millisecond):
			return runner.Exit{}, ctx.Err()
		}
	}
}
