package agent

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/usher-rooms/usher/internal/agent/container"
	"github.com/usher-rooms/usher/internal/agent/runner"
	"github.com/usher-rooms/usher/internal/hosting/agentapi"
	"github.com/usher-rooms/usher/internal/hosting/builds"
	"github.com/usher-rooms/usher/internal/support/wait"
	"github.com/usher-rooms/usher/registry/api"
)

const (
	// mostBuildRuns may be under way or just over, and buildsAtOnce of them are at work.
	mostBuildRuns, buildsAtOnce = 64, 2
	// buildRunKept is how long the front end has to ask for a run's result.
	buildRunKept = time.Minute
	causeBytes   = 2000
)

// imageMaker is a runtime that can make an image ahead of any process.
type imageMaker interface {
	MakeImage(ctx context.Context, spec runner.Spec, log io.Writer) (size int64, err error)
}

var _ imageMaker = (*container.Runtime)(nil)

// buildRuns are the builds that run with no process. An agent that restarts forgets them.
type buildRuns struct {
	agent *Agent
	slots *semaphore.Weighted

	mu   sync.Mutex
	runs map[string]*buildRun
}

// buildRun has its result set before its output ends.
type buildRun struct {
	output builds.Output
	result api.BuildResult
}

func newBuildRuns(a *Agent) *buildRuns {
	return &buildRuns{agent: a, slots: semaphore.NewWeighted(buildsAtOnce), runs: map[string]*buildRun{}}
}

// answer answers an order for a build in the background.
func (b *buildRuns) answer(order agentapi.Order) {
	a, run := b.agent, b.find(order)
	a.tasks.Go(func() {
		ctx, cancel := context.WithTimeout(a.ctx, milliseconds(min(order.Logs.WaitMS, agentapi.LongestPollMS)))
		defer cancel()
		chunk := agentapi.LogChunk{Order: order.ID}
		if chunk.Data, chunk.Next, chunk.Ended = run.output.After(ctx, order.Logs.Offset); chunk.Ended {
			chunk.Built = &run.result
		}
		if err := a.usher.sendLogs(a.ctx, chunk); err != nil && !transient(err) {
			a.log.Warn().Err(err).Msg("usher refuses the output of a build")
		}
	})
}

// find returns an order's run, which the first order starts.
func (b *buildRuns) find(order agentapi.Order) *buildRun {
	b.mu.Lock()
	defer b.mu.Unlock()
	run := b.runs[order.Process]
	if run != nil {
		return run
	}
	switch run = new(buildRun); {
	case order.Logs.Offset > 0:
		run.end(0, errors.New("the agent restarted while it built; run the build again"))
	case len(b.runs) >= mostBuildRuns:
		run.end(0, fmt.Errorf("the machine has its limit of %d builds; run this one again shortly", mostBuildRuns))
	default:
		b.runs[order.Process] = run
		fmt.Fprintf(&run.output, "usher: building on machine %s\n", b.agent.ID)
		b.agent.tasks.Go(func() {
			run.end(b.build(order, &run.output))
			wait.For(b.agent.ctx, buildRunKept)
			b.mu.Lock()
			defer b.mu.Unlock()
			delete(b.runs, order.Process)
		})
	}
	return run
}

func (run *buildRun) end(size int64, err error) {
	if run.result = (api.BuildResult{Succeeded: err == nil, ImageSize: size}); err != nil {
		run.result.Error = firstBytes(err.Error(), causeBytes)
	}
	run.output.End()
}

func (b *buildRuns) build(order agentapi.Order, log io.Writer) (size int64, err error) {
	maker, ok := b.agent.runtime.(imageMaker)
	if !ok {
		return 0, errors.New("this machine runs no containers")
	}
	ctx, cancel := context.WithTimeout(b.agent.ctx, launchLimit)
	defer cancel()
	defer func() {
		if err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded) {
			err = fmt.Errorf("the build took over %.0f minutes: %w", launchLimit.Minutes(), err)
		}
	}()
	if b.slots.Acquire(ctx, 1) != nil {
		return 0, errors.New("other builds kept the machine busy")
	}
	defer b.slots.Release(1)
	spec := runner.Spec{Build: order.Source.Build, Image: order.Source.Image, Release: order.Process}
	for retry := (wait.Backoff{}); spec.Build != "" && spec.BuildDir == ""; {
		spec.BuildDir, err = b.agent.builds.Get(ctx, order.Env, order.Fleet, spec.Build)
		if err != nil && (!transient(err) || !retry.Pause(ctx)) {
			return 0, err
		}
	}
	return maker.MakeImage(ctx, spec, log)
}
