package hosting

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/usher-rooms/usher/internal/hosting/agentapi"
	"github.com/usher-rooms/usher/internal/store"
	"github.com/usher-rooms/usher/internal/wire/limits"
	"github.com/usher-rooms/usher/registry/api"
)

// buildPatience is how long a build's machine, or Redis, may be away before the run has failed.
const buildPatience = 30 * time.Second

// BuildRun is the making of an image on one machine, ahead of any deployment.
type BuildRun struct {
	hosting *Hosting
	machine string
	order   agentapi.Order
	heard   time.Time
}

// RunBuild picks the machine that is to build an upload of a fleet, or to pull an image. The work
// begins with the first [BuildRun.Next].
func (h *Hosting) RunBuild(ctx context.Context, fleet store.Fleet, source agentapi.Source) (*BuildRun, error) {
	if err := fleet.Check(); err != nil {
		return nil, err
	}
	if source.Build == "" && !imageName.MatchString(source.Image) {
		return nil, limits.Field("image", fmt.Errorf("%s is not the name of an image", limits.Quote(source.Image)))
	}
	if has, err := h.hasBuild(fleet, source.Build); err != nil {
		return nil, err
	} else if !has {
		return nil, api.ErrNotFound.Errorf("fleet %s has no build %s; upload it first, and have all front ends share one --data-dir",
			fleet.Name, limits.Quote(source.Build))
	}
	machines, err := h.pool.Machines(ctx, store.Reach{Env: fleet.Env, Fleet: fleet.Name})
	if err != nil {
		return nil, err
	}
	machines = slices.DeleteFunc(machines, func(m api.Machine) bool {
		return m.Runtime != api.RuntimeContainer || m.Heartbeat != api.HeartbeatFresh || m.Draining
	})
	if len(machines) == 0 {
		return nil, api.ErrNoCapacity.Errorf("no machine can build: start `usher agent --runtime container` with a key that reaches %s", fleet)
	}
	// A build takes processor time from the games beside it.
	idlest := slices.MaxFunc(machines, func(a, b api.Machine) int { return cmp.Compare(a.CPU.Free, b.CPU.Free) })
	return &BuildRun{hosting: h, machine: idlest.ID, heard: time.Now(), order: agentapi.Order{
		Env: fleet.Env, Fleet: fleet.Name, Process: store.RandomID(12), Do: agentapi.DoBuild,
		Source: &source, Logs: &agentapi.LogAsk{WaitMS: followWait.Milliseconds()},
	}}, nil
}

// Next returns more output, which may be none yet, and with the last of it the result. Its only error is the context's.
func (b *BuildRun) Next(ctx context.Context) ([]byte, *api.BuildResult, error) {
	select {
	case <-ctx.Done():
		return nil, nil, ctx.Err()
	case <-time.After(followPause):
	}
	asked := time.Now()
	chunk, err := b.hosting.relay(ctx, b.machine, b.order)
	switch {
	case ctx.Err() != nil:
		return nil, nil, ctx.Err()
	case errors.Is(err, api.ErrUnavailable) && asked.Sub(b.heard) < buildPatience:
		return nil, nil, nil
	case err != nil:
		chunk = agentapi.LogChunk{Built: &api.BuildResult{Error: "the build was lost: " + err.Error()}}
	}
	if lost := chunk.Next - int64(len(chunk.Data)) - b.order.Logs.Offset; lost > 0 {
		chunk.Data = append(fmt.Appendf(nil, "\nusher: %d bytes of output are left out\n", lost), chunk.Data...)
	}
	if chunk.Built != nil {
		chunk.Built.Machine = b.machine
	}
	b.order.Logs.Offset, b.heard = chunk.Next, time.Now()
	return chunk.Data, chunk.Built, nil
}
