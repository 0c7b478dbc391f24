package agent

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/usher-rooms/usher/internal/agent/logfile"
	"github.com/usher-rooms/usher/internal/agent/runner"
	"github.com/usher-rooms/usher/internal/agent/sidecar"
	"github.com/usher-rooms/usher/internal/hosting/agentapi"
	"github.com/usher-rooms/usher/internal/support/wait"
)

// runtimeCallLimit bounds an attempt to adopt or to remove a process.
const runtimeCallLimit = 15 * time.Second

// runToEnd takes a process from wherever its record stands to its end, or until the agent stops.
// It calls known once the process is fit to be reported.
func (a *Agent) runToEnd(p *process, known func()) {
	defer known()
	var running runner.Process
	var end *ending
	saved := a.recordOf(p)
	switch {
	case saved.Spec != nil:
		running, end = a.adopt(p, *saved.Spec, known)
	case saved.End != nil:
		end = saved.End
	default:
		known()
		running, end = a.launch(p)
	}
	if running == nil && end == nil {
		return
	}
	if running != nil {
		if end = a.supervise(p, running, known); end == nil {
			return
		}
	}
	a.endRelay(p)
	sidecar.Process.End(p.dir)
	// If the last agent saw the end, it knew best.
	if saved.End == nil {
		if running != nil {
			if end.Saved = a.saveFiles(p, running); end.Saved == nil && a.ctx.Err() != nil {
				return
			}
		}
		a.finish(p, end)
	}
	if running == nil || a.remove(p, running) {
		a.release(p)
		a.trySave(p)
	}
}

// supervise watches a process until it ends. It returns nil if the agent stops first.
func (a *Agent) supervise(p *process, running runner.Process, known func()) *ending {
	now := time.Now()
	a.locked(func() {
		p.running, p.use = running, usage{activeAt: now, lookedAt: now}
		if p.StartedAt.IsZero() {
			// The start deadline runs from here, which usher learns from the age.
			p.StartedAt, p.changed = now, true
		}
	})
	// It may have bound while no agent ran, and must not be reported as past its start deadline.
	a.readSidecar(p)
	a.look(p)
	known()
	a.reportDue.raise()
	if p.lookInterval() < lookEvery {
		a.newlyWatched.raise()
	}
	defer a.locked(func() { p.running = nil })

	var helpers sync.WaitGroup
	defer helpers.Wait()
	ctx, cancel := context.WithCancel(a.ctx)
	defer cancel()
	helpers.Go(func() { a.awaitBind(ctx, p) })
	helpers.Go(func() { a.awaitReadyLog(ctx, p, running.Origin().LogFrom) })
	helpers.Go(func() { a.keepQuerying(ctx, p) })
	helpers.Go(func() { a.keepSidecar(ctx, p, running) })
	helpers.Go(func() { a.stopWhenDue(ctx, p, running) })
	a.trySave(p)

	for retry := (wait.Backoff{}); ; {
		exit, err := running.Wait(ctx)
		switch {
		case err == nil:
			return &ending{At: time.Now(), ExitCode: &exit.Code, Error: firstBytes(exit.Cause, agentapi.ErrorBytes)}
		case errors.Is(err, runner.ErrGone):
			return failure(agentapi.FailureLost, err.Error())
		case retry == wait.Backoff{} && ctx.Err() == nil:
			p.log.Warn().Err(err).Msg("the runtime cannot tell whether a process has ended")
		}
		if !retry.Pause(ctx) {
			return nil
		}
	}
}

// stopWhenDue signals a process at its StopAt. A grace that began under the last agent runs on.
func (a *Agent) stopWhenDue(ctx context.Context, p *process, running runner.Process) {
	for due := false; !due; {
		var alarm <-chan time.Time
		if at := a.recordOf(p).StopAt; !at.IsZero() {
			alarm = time.After(time.Until(at))
		}
		select {
		case <-ctx.Done():
			return
		case <-p.hurry:
		case <-alarm:
			due = true
		}
	}
	grace := milliseconds(p.Deployment.StopGraceMS)
	a.locked(func() {
		if p.SignalledAt.IsZero() {
			p.SignalledAt = time.Now()
		} else {
			grace = min(max(grace-time.Since(p.SignalledAt), 0), grace)
		}
	})
	running.Stop(grace)
	a.trySave(p)
}

// finish records a process's end, before the runtime's own note of it is removed.
func (a *Agent) finish(p *process, end *ending) {
	clean := end.ExitCode != nil && *end.ExitCode == 0 && a.recordOf(p).Bound
	event := p.log.Info()
	if !clean {
		end.LogTail = logfile.Tail(p.dir)
		event = event.Str("failure", string(end.Failure)).Str("cause", end.Error)
	}
	event.Any("exit_code", end.ExitCode).Msg("a process has stopped")
	a.announce(p, func() { p.End = end })
	a.trySave(p)
}

// remove clears away an ended process. It reports false if the agent stops first.
func (a *Agent) remove(p *process, ended runner.Process) bool {
	for retry := (wait.Backoff{}); ; {
		ctx, cancel := context.WithTimeout(a.ctx, runtimeCallLimit)
		err := ended.Remove(ctx)
		cancel()
		if err == nil || errors.Is(err, runner.ErrGone) {
			return true
		}
		if retry == (wait.Backoff{}) && a.ctx.Err() == nil {
			p.log.Warn().Err(err).Msg("an ended process cannot be removed yet, and keeps its ports")
		}
		if !retry.Pause(a.ctx) {
			return false
		}
	}
}
