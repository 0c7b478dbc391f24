package agent

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"github.com/usher-rooms/usher/internal/agent/helper"
	"github.com/usher-rooms/usher/internal/agent/runner"
	"github.com/usher-rooms/usher/internal/hosting/agentapi"
	"github.com/usher-rooms/usher/internal/support/wait"
	"github.com/usher-rooms/usher/registry/api"
)

// launchLimit bounds the fetch, the pull or build, and the start together.
const launchLimit = 30 * time.Minute

// launch runs a process once usher has said to keep it. It returns the process,
// or why there is none, or neither if the agent is stopping.
func (a *Agent) launch(p *process) (runner.Process, *ending) {
	select {
	case <-p.kept:
	case <-p.unwanted.Done():
	case <-a.ctx.Done():
	}
	ctx, cancel := context.WithTimeout(a.ctx, launchLimit)
	defer cancel()
	defer context.AfterFunc(p.unwanted, cancel)()

	running, err := a.run(ctx, p)
	switch {
	case err == nil:
		p.log.Info().Int("port", p.Ports[0].Public).Int("version", p.Deployment.Version).Msg("a process has started")
		return running, nil
	case p.unwanted.Err() != nil:
		return nil, failure(agentapi.FailureLost, "it was stopped before it ran")
	case a.ctx.Err() != nil:
		// A failed start leaves nothing behind, so the next agent can begin again.
		a.locked(func() { p.Spec = nil })
		a.trySave(p)
		return nil, nil
	case ctx.Err() != nil:
		err = fmt.Errorf("fetching, building and starting it took over %.0f minutes: %s", launchLimit.Minutes(), err.Error())
	}
	a.noteInLog(p, err)
	if errors.Is(err, runner.ErrMachine) {
		return nil, failure(agentapi.FailureRefused, err.Error())
	}
	return nil, failure(agentapi.FailureStart, err.Error())
}

func (a *Agent) run(ctx context.Context, p *process) (_ runner.Process, err error) {
	if err := errors.Join(ctx.Err(), p.unwanted.Err()); err != nil {
		return nil, err
	}
	buildDir := ""
	if p.Deployment.Build != "" {
		if err = a.outlast(ctx, func() (err error) {
			buildDir, err = a.builds.Get(ctx, p.Env, p.Fleet, p.Deployment.Build)
			return err
		}); err != nil {
			return nil, err
		}
	}
	defer os.RemoveAll(filepath.Join(p.dir, seedFolder))
	listeners, err := a.openEndpoint(p)
	if err != nil {
		return nil, err
	}
	defer helper.Close(listeners)
	spec, err := a.specOf(ctx, a.recordOf(p), buildDir)
	if err != nil {
		return nil, err
	}
	a.locked(func() { p.Spec = &spec })
	if err := a.save(p); err != nil {
		return nil, runner.MachineFault(err)
	}
	running, err := a.runtime.Start(ctx, spec)
	if err == nil && p.Deployment.Agones {
		_ = a.startSidecar(p, running, listeners) // keepSidecar tries again, and says why it cannot
	}
	return running, err
}

// outlast repeats a download through an outage. Neither that nor a full disk is the deployment's fault.
func (a *Agent) outlast(ctx context.Context, download func() error) error {
	for retry := (wait.Backoff{}); ; {
		err := download()
		if errors.Is(err, syscall.ENOSPC) || errors.Is(err, api.ErrUnauthorized) {
			return runner.MachineFault(err)
		}
		if !transient(err) || !retry.Pause(ctx) {
			return err
		}
	}
}

// adopt finds a process that an earlier agent started, and returns as [Agent.launch] does.
// It calls tried after a failed attempt, so that one process does not hold up the agent.
func (a *Agent) adopt(p *process, spec runner.Spec, tried func()) (runner.Process, *ending) {
	for retry := (wait.Backoff{}); ; {
		ctx, cancel := context.WithTimeout(a.ctx, runtimeCallLimit)
		running, err := a.runtime.Adopt(ctx, spec)
		cancel()
		switch {
		case err == nil:
			return running, nil
		case errors.Is(err, runner.ErrGone):
			return nil, failure(agentapi.FailureLost, "the agent restarted and no longer finds it: "+err.Error())
		case retry == wait.Backoff{} && a.ctx.Err() == nil:
			p.log.Warn().Err(err).Msg("a process cannot be adopted yet, and counts as in use")
		}
		tried()
		if !retry.Pause(a.ctx) {
			return nil, nil
		}
	}
}
