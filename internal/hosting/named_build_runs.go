package hosting

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/usher-rooms/usher/internal/hosting/builds"
	"github.com/usher-rooms/usher/internal/store"
	"github.com/usher-rooms/usher/registry/api"
)

const (
	// buildingFleet is where an agent fetches a named build to run it. No such fleet need exist.
	buildingFleet = "usher-builds"
	// renewEvery is well within the lease of lua/hathora/advance_build.lua.
	renewEvery = 10 * time.Second
)

// RunNamedBuild builds a build's archive, or pulls an image if it has none. The run goes on in the
// background, whether or not its output is read, until it is over or life ends. Its outcome is on
// record before the output ends.
func (h *Hosting) RunNamedBuild(ctx, life context.Context, b *NamedBuild, image string) (*builds.Output, error) {
	source, err := h.SourceFor(b, buildingFleet)
	if err != nil {
		return nil, err
	}
	source.Image = image
	run, err := h.RunBuild(ctx, store.Fleet{Env: b.Env, Name: buildingFleet}, source)
	if err != nil {
		return nil, err
	}
	if err := h.advanceBuild(ctx, b, store.Request{"step": "start", "run": run.order.Process, "image": image}); err != nil {
		return nil, err
	}
	output := new(builds.Output)
	go func() {
		defer output.End()
		result := h.followBuild(life, b, run, output)
		if err := h.recordOutcome(life, b, run, result); err != nil {
			h.store.Log().Warn().Err(err).Str("build", b.ID).Msg("the outcome of a build could not be recorded")
			result = api.BuildResult{Error: "its outcome could not be recorded: " + err.Error()}
		}
		if result.Succeeded {
			fmt.Fprintf(output, "usher: the build succeeded, and its image has %d bytes\n", result.ImageSize)
		} else {
			fmt.Fprintf(output, "usher: the build failed: %s\n", result.Error)
		}
	}()
	return output, nil
}

func (h *Hosting) followBuild(ctx context.Context, b *NamedBuild, run *BuildRun, output io.Writer) api.BuildResult {
	for renewed := time.Now(); ; {
		text, result, err := run.Next(ctx)
		if _, _ = output.Write(text); err != nil {
			return api.BuildResult{Error: "its front end stopped; run it again"}
		} else if result != nil {
			return *result
		}
		if time.Since(renewed) > renewEvery && h.advanceBuild(ctx, b, store.Request{"step": "renew", "run": run.order.Process}) == nil {
			renewed = time.Now()
		}
	}
}

// recordOutcome waits out a short absence of Redis, and tries once even when ctx has ended.
func (h *Hosting) recordOutcome(ctx context.Context, b *NamedBuild, run *BuildRun, result api.BuildResult) error {
	status := BuildFailed
	if result.Succeeded {
		status = BuildSucceeded
	}
	for began := time.Now(); ; time.Sleep(time.Second) {
		err := h.advanceBuild(context.WithoutCancel(ctx), b, store.Request{"step": status, "run": run.order.Process, "image_size": result.ImageSize})
		if !errors.Is(err, api.ErrUnavailable) || ctx.Err() != nil || time.Since(began) > buildPatience {
			return err
		}
	}
}
