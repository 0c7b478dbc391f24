package plain

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"time"

	"github.com/rs/zerolog"
	"golang.org/x/sys/unix"

	"github.com/usher-rooms/usher/internal/agent/pipe"
	"github.com/usher-rooms/usher/internal/agent/proctree"
	"github.com/usher-rooms/usher/internal/agent/runner"
	"github.com/usher-rooms/usher/internal/agent/shim"
	"github.com/usher-rooms/usher/internal/agent/statefile"
	"github.com/usher-rooms/usher/internal/agent/watch"
	"github.com/usher-rooms/usher/internal/support/wait"
)

// process is a server and its shim.
type process struct {
	spec runner.Spec
	shim record
	// boot is the machine's present one.
	boot string
	// watcher is nil for one that had ended when it was adopted.
	watcher *watch.Watcher
	log     zerolog.Logger
}

func (r *Runtime) process(spec runner.Spec, saved record) *process {
	return &process{spec: spec, shim: saved, boot: r.boot, log: r.log.With().Str("process", spec.ID).Logger()}
}

func (p *process) watch() { p.watcher = watch.Tree(p.shim.PID, p.spec.Ports) }

func (p *process) unwatch() {
	if p.watcher != nil {
		p.watcher.Close()
	}
}

func (p *process) Look() (runner.PortStatus, error) {
	if p.watcher == nil {
		return runner.PortStatus{}, errors.New("the process has ended")
	}
	return p.watcher.Look()
}

func (p *process) Root() runner.Root {
	if p.watcher == nil {
		return runner.Root{}
	}
	return runner.Root{PID: p.shim.PID, Shim: true}
}

func (p *process) Origin() runner.Origin { return runner.Origin{} }

func (p *process) Input(_ context.Context, line string) error {
	switch err := pipe.Write(filepath.Join(p.spec.Dir, shim.InputPipe), line+"\n"); {
	case errors.Is(err, unix.ENOENT):
		return runner.ErrNoInput
	case errors.Is(err, unix.EAGAIN):
		return errors.New("the server does not read its input")
	default:
		return err
	}
}

// Stop is called once, so it keeps asking until the shim has heard or is gone.
func (p *process) Stop(grace time.Duration) {
	err := p.askToStop(grace)
	if err == nil {
		return
	}
	p.log.Error().Err(err).Msg("cannot ask the process's shim to stop it; trying again")
	go func() {
		for p.askToStop(grace) != nil {
			time.Sleep(time.Second)
		}
	}()
}

func (p *process) askToStop(grace time.Duration) error {
	err := pipe.Write(filepath.Join(p.spec.Dir, shim.StopPipe), fmt.Sprintln(max(grace, 0).Milliseconds()))
	if err == nil || errors.Is(err, pipe.ErrNoReader) {
		return nil
	}
	// Without the pipe, a signal stops it too, with the shim's own grace.
	pidfd, err := p.openShim()
	if err == nil {
		err = unix.PidfdSendSignal(int(pidfd.Fd()), unix.SIGTERM, nil, 0)
		pidfd.Close()
	}
	if proctree.Gone(err) {
		return nil
	}
	return err
}

func (p *process) Wait(ctx context.Context) (runner.Exit, error) {
	defer p.unwatch()
	// A lack of descriptors, say, tells nothing of the process.
	for told := false; ; told = true {
		exit, err := p.wait(ctx)
		if err == nil || errors.Is(err, runner.ErrGone) {
			return exit, err
		}
		if !told && ctx.Err() == nil {
			p.log.Warn().Err(err).Msg("cannot learn whether the process has ended; trying again")
		}
		if !wait.For(ctx, time.Second) {
			return runner.Exit{}, ctx.Err()
		}
	}
}

func (p *process) wait(ctx context.Context) (runner.Exit, error) {
	pidfd, err := p.openShim()
	if proctree.Gone(err) {
		return p.outcome(ctx, false)
	} else if err != nil {
		return runner.Exit{}, err
	}
	defer pidfd.Close()
	if err := awaitEnd(ctx, pidfd); err != nil {
		return runner.Exit{}, err
	}
	return p.outcome(ctx, true)
}

// outcome tells how the server ended, after the shim has; justNow, if that was seen to happen.
func (p *process) outcome(ctx context.Context, justNow bool) (runner.Exit, error) {
	var exit shim.Exit
	if found, err := statefile.Read(p.spec.Dir, shim.ExitFile, &exit); found || err != nil {
		return runner.Exit{Code: exit.Code, Cause: exit.Cause}, err
	}
	if err := p.killOrphans(ctx, justNow); err != nil {
		return runner.Exit{}, err
	}
	return runner.Exit{}, runner.ErrGone
}

func (p *process) Remove(context.Context) error {
	p.unwatch()
	return clearFolder(p.spec.Dir)
}
