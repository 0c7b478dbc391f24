package plain

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"sync/atomic"

	"github.com/rs/zerolog"
	"golang.org/x/sys/unix"

	"github.com/usher-rooms/usher/internal/agent/proctree"
	"github.com/usher-rooms/usher/internal/agent/runner"
	"github.com/usher-rooms/usher/internal/agent/shim"
	"github.com/usher-rooms/usher/internal/agent/statefile"
	"github.com/usher-rooms/usher/internal/agent/watch"
)

// ShimMain must come first in the main of a binary that uses a [Runtime]. It returns unless
// this process is a shim.
func ShimMain() { shim.Main() }

// Runtime is a [runner.Runtime]. All that it knows of a process is in that process's folder.
type Runtime struct {
	// user is nil for the agent's own.
	user   *account
	boot   string
	hidden []string
	log    zerolog.Logger
	// noMounts is set once the machine has refused a process its own mounts.
	noMounts atomic.Bool
}

// recordFile holds a record. It is written before the shim is told what to run, so that no
// server ever runs without one.
const recordFile = "shim.json"

type record struct {
	Version int `json:"version"`
	// Boot tells this run of the machine from others, in which the same ID was another process.
	Boot string `json:"boot"`
	proctree.ID
}

// New checks that this machine can run and watch processes as the options ask.
func New(o Options) (*Runtime, error) {
	if err := watch.Supported(); err != nil {
		return nil, err
	}
	pidfd, err := unix.PidfdOpen(os.Getpid(), 0)
	if err != nil {
		return nil, fmt.Errorf("hosting processes takes Linux 5.3 or later, with pidfd_open allowed: %w", err)
	}
	unix.Close(pidfd)
	boot, err := os.ReadFile("/proc/sys/kernel/random/boot_id")
	if err != nil {
		return nil, err
	}
	user, err := findAccount(o.RunAs)
	if err != nil {
		return nil, err
	}
	if !shim.CanConfine() {
		o.Log.Warn().Msg("this kernel lacks Landlock, so a game server can read the variables and files of all that runs as its user; " +
			"use Linux 5.19 or later with Landlock on, or --runtime container")
	}
	return &Runtime{hidden: o.Hidden, user: user, boot: string(bytes.TrimSpace(boot)), log: o.Log}, nil
}

// Adopt finds a process by the records in its folder.
func (r *Runtime) Adopt(ctx context.Context, spec runner.Spec) (runner.Process, error) {
	var saved record
	if found, err := statefile.Read(spec.Dir, recordFile, &saved); err != nil {
		return nil, err
	} else if !found {
		return nil, runner.ErrGone
	}
	p := r.process(spec, saved)
	pidfd, err := p.openShim()
	switch {
	case err == nil:
		defer pidfd.Close()
		p.watch()
	case proctree.Gone(err):
		_, err = p.outcome(ctx, false)
	}
	if errors.Is(err, runner.ErrGone) && len(spec.Persist) > 0 {
		return p, nil // its files are still to be saved
	} else if errors.Is(err, runner.ErrGone) {
		err = errors.Join(err, p.Remove(ctx)) // the caller gets nothing to call it on
	}
	if err != nil {
		return nil, err
	}
	return p, nil
}

// WorkDir implements [runner.Runtime].
func (r *Runtime) WorkDir(_ context.Context, spec runner.Spec) (string, error) {
	return workDir(spec), nil
}
